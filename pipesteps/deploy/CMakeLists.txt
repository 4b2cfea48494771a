file(GLOB sources CONFIGURE_DEPENDS *.cpp)
vega_add_builtin(deploy ${sources} LINK pipesteps_parts vega_scoring LibArchive::LibArchive)
add_dependencies(deploy native_backend)
