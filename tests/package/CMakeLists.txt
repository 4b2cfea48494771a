foreach(name IN ITEMS completion run)
  vega_add_test(${name}_test ${name}_test.cpp LINK program_pipelines NEEDS vega_product)
endforeach()

# These rely on the tools that `./dev` installs.
if(NOT VEGA_BUNDLE OR NOT EXISTS ${environment}/conda-meta)
  return()
endif()
foreach(name IN ITEMS archive clone)
  vega_add_test(${name}_test ${name}_test.cpp FULL LINK program_pipelines NEEDS vega_product)
  target_compile_definitions(${name}_test PRIVATE TOOLS="${environment}" CMAKE_PROGRAM="${CMAKE_COMMAND}"
    CPACK_PROGRAM="${CMAKE_CPACK_COMMAND}" PACKAGE_NAME="${package_name}")
endforeach()
