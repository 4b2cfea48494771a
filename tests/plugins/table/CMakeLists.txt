if(NOT TARGET table)
  return()
endif()

vega_add_test(table_test cells_test.cpp dataset_test.cpp forms.cpp read_any.cpp SANITIZED LINK vega_table NEEDS table)
vega_add_test(table_program_test forms.cpp program_test.cpp NEEDS vega_product)
