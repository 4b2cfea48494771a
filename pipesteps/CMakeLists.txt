file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
vega_add_support(pipesteps_parts ${sources})
vega_add_builtin(pipesteps plugin.cpp LINK pipesteps_parts)
