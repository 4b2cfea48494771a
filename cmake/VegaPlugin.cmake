# vega_add_plugin(NAME SOURCES... [TORCH] [LINK libraries...])
#
# Builds NAME.so, which vega can load, and its manifest. TORCH links LibTorch and records its version.
function(vega_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "TORCH" "" "LINK")
  add_library(${name} MODULE ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE vega::core ${arg_LINK})
  set_target_properties(${name} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  if(arg_TORCH)
    if(NOT TARGET torch)
      find_package(Torch CONFIG REQUIRED)
    endif()
    target_link_libraries(${name} PRIVATE torch)
    # Another library's prefix may hold a second LibTorch.
    target_include_directories(${name} SYSTEM BEFORE PRIVATE ${TORCH_INCLUDE_DIRS})
    target_compile_definitions(${name} PRIVATE VEGA_PLUGIN_TORCH_VERSION="${Torch_VERSION}")
  endif()
  add_custom_command(TARGET ${name} POST_BUILD COMMAND vega::manifest $<TARGET_FILE:${name}> VERBATIM)
endfunction()
