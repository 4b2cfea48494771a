file(GLOB sources CONFIGURE_DEPENDS jobs/*.cpp search/*.cpp support/*.cpp training/*.cpp)
vega_add_support(pipesteps_parts ${sources})
vega_add_builtin(pipesteps plugin.cpp LINK pipesteps_parts)
vega_add_folders(*)
