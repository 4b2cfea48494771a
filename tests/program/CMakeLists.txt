vega_add_plugin(troubles troubles.cpp)
vega_add_support(program_pipelines pipelines.cpp LINK vega_test_support)
target_compile_options(program_pipelines PRIVATE -O0)

foreach(name IN ITEMS faults input layering pipeline plugin ranks released resume)
  vega_add_test(${name}_test ${name}_test.cpp LINK program_pipelines NEEDS vega_product troubles)
endforeach()
foreach(name IN ITEMS cluster slurm)
  vega_add_test(${name}_test ${name}_test.cpp FULL LINK program_pipelines NEEDS vega_product troubles)
endforeach()
target_compile_definitions(layering_test PRIVATE READELF="${CMAKE_READELF}")
target_compile_definitions(plugin_test PRIVATE
  CMAKE_PROGRAM="${CMAKE_COMMAND}" MAKE_PROGRAM="${CMAKE_MAKE_PROGRAM}" GENERATOR="${CMAKE_GENERATOR}"
  COMPILER="${CMAKE_CXX_COMPILER}")
