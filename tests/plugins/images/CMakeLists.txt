if(TARGET images)
  vega_add_test(images_test folders_test.cpp SANITIZED NEEDS images vega_datasets)
  vega_add_test(images_program_test program_test.cpp NEEDS vega_product)
endif()
