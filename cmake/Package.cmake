# What is installed besides the targets, the package for find_package(vega), and the archive that CPack makes.

include(CMakePackageConfigHelpers)

# The prefix of a library that was found in its `lib`.
function(vega_prefix_of library result)
  cmake_path(GET library PARENT_PATH folder)
  cmake_path(GET folder PARENT_PATH prefix)
  set(${result} ${prefix} PARENT_SCOPE)
endfunction()

get_target_property(fmt_library fmt::fmt LOCATION)
vega_prefix_of(${fmt_library} environment)
set(runtime lib/vega/runtime)

install(DIRECTORY configs data examples DESTINATION share/vega PATTERN __pycache__ EXCLUDE)
install(DIRECTORY docs DESTINATION share/doc/vega)
install(FILES README.md LICENSE DESTINATION share/doc/vega)
install(FILES packaging/completion/vega.bash DESTINATION share/bash-completion/completions RENAME vega)
install(FILES packaging/completion/_vega DESTINATION share/zsh/site-functions)
install(FILES packaging/completion/vega.fish DESTINATION share/fish/vendor_completions.d)

# Writes vegaConfig.cmake, given where fmt's package, LibTorch and the C++ library to link lie.
function(vega_write_config folder fmt_package torch_prefix cxx_library)
  math(EXPR next_fmt "${fmt_VERSION_MAJOR} + 1")
  configure_file(cmake/vegaConfig.cmake.in ${folder}/vegaConfig.cmake @ONLY)
  configure_file(cmake/VegaPlugin.cmake ${folder}/VegaPlugin.cmake COPYONLY)
  write_basic_package_version_file(${folder}/vegaConfigVersion.cmake COMPATIBILITY SameMinorVersion)
endfunction()

# The build folder serves as a package too.
set(package ${PROJECT_BINARY_DIR}/lib/cmake/vega)
vega_write_config(${package} ${fmt_DIR} ${TORCH_INSTALL_PREFIX} ${environment}/lib/libstdc++.so.6)
export(EXPORT vega NAMESPACE vega:: FILE ${package}/vegaTargets.cmake)

set(mpirun ${VEGA_PRIVATE_DIR}/mpirun)
if(VEGA_BUNDLE)
  include(cmake/Runtime.cmake)
  set(package ${PROJECT_BINARY_DIR}/installed-package)
  set(bundled "\${CMAKE_CURRENT_LIST_DIR}/../../../${runtime}")
  vega_write_config(${package} ${bundled}/lib/cmake/fmt ${bundled} ${bundled}/lib/libstdc++.so.6)
endif()
if(TARGET mpi_transport)
  install(PROGRAMS ${mpirun} DESTINATION lib/vega RENAME mpirun)
endif()
install(FILES ${package}/vegaConfig.cmake ${package}/vegaConfigVersion.cmake ${package}/VegaPlugin.cmake
  DESTINATION lib/cmake/vega)
install(EXPORT vega NAMESPACE vega:: FILE vegaTargets.cmake DESTINATION lib/cmake/vega)

if(EXISTS ${environment}/conda-meta)
  install(CODE "
    cmake_policy(VERSION 3.25)
    set(environment [[${environment}]])
    set(bundled ${runtime})
    set(compiled_in cli11 eigen fmt libboost-headers libhwy nlohmann_json plotly spdlog)
    include([[${PROJECT_SOURCE_DIR}/cmake/Licences.cmake]])")
endif()

set(CPACK_GENERATOR TZST)
set(package_name vega-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_FILE_NAME ${package_name})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_THREADS 0)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
