# What `vega new-plugin` copies: a folder for each kind, and `shared` for all.
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*)
foreach(file IN LISTS files)
  configure_file(${file} ${VEGA_PRIVATE_DIR}/templates/${file} COPYONLY)
endforeach()
install(DIRECTORY ${VEGA_PRIVATE_DIR}/templates DESTINATION lib/vega USE_SOURCE_PERMISSIONS)

if(VEGA_TESTS)
  add_library(templates OBJECT all.cpp shared/contract_test.cpp)
  target_link_libraries(templates PRIVATE vega::core)
  target_include_directories(templates SYSTEM BEFORE PRIVATE ${VEGA_TORCH_INCLUDE_DIRS})
  target_compile_options(templates PRIVATE -O0)
endif()
