# One source gives a sound library, its twin, and one of each kind that must be refused.
set(variants sound twin old_abi old_torch no_entry unresolved)
foreach(variant IN LISTS variants)
  add_library(gadget_${variant} MODULE gadget.cpp)
  target_link_libraries(gadget_${variant} PRIVATE vega::core)
  target_include_directories(gadget_${variant} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(gadget_${variant} PRIVATE -O0)
  set_target_properties(gadget_${variant} PROPERTIES PREFIX "" OUTPUT_NAME ${variant} CXX_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/gadgets)
endforeach()
target_compile_definitions(gadget_old_abi PRIVATE VEGA_ABI_VERSION=0)
target_compile_definitions(gadget_old_torch PRIVATE VEGA_PLUGIN_TORCH_VERSION="1.0")
target_compile_definitions(gadget_no_entry PRIVATE vega_register=misnamed)
target_compile_definitions(gadget_unresolved PRIVATE CALLS_WHAT_IS_ABSENT)

list(TRANSFORM variants PREPEND gadget_)
vega_add_test(factory_test factory_test.cpp NEEDS ${variants} vega-manifest)
