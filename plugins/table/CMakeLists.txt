find_package(Arrow CONFIG QUIET)
find_package(Parquet CONFIG QUIET)
if(NOT Arrow_FOUND OR NOT Parquet_FOUND)
  message(STATUS "Arrow with Parquet was not found; the dataset Table is left out")
  return()
endif()

vega_add_support(vega_table
  cells.cpp column.cpp division.cpp encoding.cpp fitting.cpp frame.cpp parquet_source.cpp preparation.cpp target.cpp
  text_layout.cpp text_source.cpp
  LINK Arrow::arrow_shared Parquet::parquet_shared Boost::headers TBB::tbb)
vega_add_builtin(table advisor.cpp dataset.cpp reader.cpp LINK vega_table)
