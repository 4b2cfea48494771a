# vega_add_plugin(NAME SOURCES... [TORCH] [LINK libraries...])
#
# Builds NAME.so, which vega can load, and its manifest. TORCH links LibTorch and records its version.
function(vega_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "TORCH" "" "LINK")
  add_library(${name} MODULE ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE vega::core ${arg_LINK})
  set_target_properties(${name} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  # The manifest names the build that it describes, and is written again when its writer changes.
  target_link_options(${name} PRIVATE LINKER:--build-id)
  set_property(TARGET ${name} APPEND PROPERTY LINK_DEPENDS $<TARGET_FILE:vega::manifest>)
  if(arg_TORCH)
    target_link_libraries(${name} PRIVATE vega::torch)
    # Another library's prefix may hold a second LibTorch.
    target_include_directories(${name} SYSTEM BEFORE PRIVATE ${VEGA_TORCH_INCLUDE_DIRS})
    target_compile_definitions(${name} PRIVATE VEGA_PLUGIN_TORCH_VERSION="${VEGA_TORCH_VERSION}")
  endif()
  add_custom_command(TARGET ${name} POST_BUILD COMMAND vega::manifest $<TARGET_FILE:${name}> VERBATIM)
endfunction()
