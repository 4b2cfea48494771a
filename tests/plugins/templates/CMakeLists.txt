vega_add_plugin(breaches breaches.cpp)
target_compile_options(breaches PRIVATE -O0)
vega_add_test(templates_test templates_test.cpp NEEDS vega_product breaches)
target_compile_definitions(templates_test PRIVATE
  CMAKE_PROGRAM="${CMAKE_COMMAND}" CTEST_PROGRAM="${CMAKE_CTEST_COMMAND}" MAKE_PROGRAM="${CMAKE_MAKE_PROGRAM}"
  GENERATOR="${CMAKE_GENERATOR}" COMPILER="${CMAKE_CXX_COMPILER}")
