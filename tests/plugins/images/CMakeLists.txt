if(TARGET images)
  vega_add_test(images_test folders_test.cpp SANITIZED NEEDS images vega_datasets)
endif()
