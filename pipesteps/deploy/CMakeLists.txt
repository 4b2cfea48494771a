file(GLOB sources CONFIGURE_DEPENDS *.cpp)
vega_add_builtin(deploy ${sources} LINK pipesteps_parts vega_scoring LibArchive::LibArchive)
add_dependencies(deploy native_backend)
# Its loops over a layer's results are plain ones, which -O2 leaves unvectorised.
set_source_files_properties(calibration.cpp PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>;-fno-trapping-math")
