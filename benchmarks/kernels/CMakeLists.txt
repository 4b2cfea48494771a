add_executable(kernel_benchmark main.cpp measure.cpp networks.cpp)
target_link_libraries(kernel_benchmark PRIVATE vega_native CLI11::CLI11)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
