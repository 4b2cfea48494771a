add_executable(open_table open_table.cpp)
target_link_libraries(open_table PRIVATE vega::core)
set_target_properties(open_table PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/benchmarks/bin)
