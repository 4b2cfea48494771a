configure_file(include/vega/version.hpp.in include/vega/version.hpp)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(vega_core SHARED ${sources})
add_library(vega::core ALIAS vega_core)
target_compile_features(vega_core PUBLIC cxx_std_20)
target_compile_definitions(vega_core PRIVATE BOOST_DLL_USE_STD_FS)
target_include_directories(vega_core
  PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include;${CMAKE_CURRENT_BINARY_DIR}/include>"
         $<INSTALL_INTERFACE:include>
  PRIVATE src)
target_include_directories(vega_core SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(vega_core
  PUBLIC fmt::fmt
  PRIVATE Boost::headers nlohmann_json::nlohmann_json spdlog::spdlog TBB::tbb Threads::Threads yaml-cpp::yaml-cpp
          ${XXHASH_LIBRARY} ${CMAKE_DL_LIBS})

add_executable(vega-manifest app/manifest_main.cpp)
add_executable(vega::manifest ALIAS vega-manifest)
target_link_libraries(vega-manifest PRIVATE vega::core)
set_target_properties(vega-manifest PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/src/factory/manifest.cpp)

add_executable(vega-worker app/worker_main.cpp)
target_link_libraries(vega-worker PRIVATE vega::core)
set_target_properties(vega-manifest vega-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${VEGA_PRIVATE_DIR})

file(GLOB commands CONFIGURE_DEPENDS app/*_command.cpp)
add_executable(vega app/main.cpp ${commands})
add_executable(vega::vega ALIAS vega)
target_link_libraries(vega PRIVATE vega::core CLI11::CLI11)
add_dependencies(vega vega-worker)
add_dependencies(vega_product vega)

set_target_properties(vega_core PROPERTIES EXPORT_NAME core)
set_target_properties(vega-manifest PROPERTIES EXPORT_NAME manifest)
vega_install(vega_core lib EXPORT vega)
vega_install(vega bin EXPORT vega)
vega_install(vega-manifest lib/vega EXPORT vega)
vega_install(vega-worker lib/vega)
install(DIRECTORY include/ ${CMAKE_CURRENT_BINARY_DIR}/include/ DESTINATION include FILES_MATCHING PATTERN *.hpp)
