# Lets other projects use the build folder through find_package(vega).

set(package_folder ${PROJECT_BINARY_DIR}/lib/cmake/vega)
set_target_properties(vega_core PROPERTIES EXPORT_NAME core)
set_target_properties(vega-manifest PROPERTIES EXPORT_NAME manifest)
export(TARGETS vega_core vega-manifest NAMESPACE vega:: FILE ${package_folder}/vegaTargets.cmake)
configure_file(cmake/vegaConfig.cmake.in ${package_folder}/vegaConfig.cmake @ONLY)
configure_file(cmake/VegaPlugin.cmake ${package_folder}/VegaPlugin.cmake COPYONLY)
