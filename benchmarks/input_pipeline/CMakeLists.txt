add_executable(time_input time_input.cpp)
target_link_libraries(time_input PRIVATE vega::core)
set_target_properties(time_input PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/benchmarks/bin)
add_dependencies(time_input vega_datasets)

add_executable(time_epochs time_epochs.cpp)
target_link_libraries(time_epochs PRIVATE vega::core)
set_target_properties(time_epochs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/benchmarks/bin)
