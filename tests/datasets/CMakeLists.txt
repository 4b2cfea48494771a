vega_add_test(datasets_test readers_test.cpp synthetic_test.cpp transforms_test.cpp
  SANITIZED LINK ZLIB::ZLIB NEEDS vega_datasets)

# For the comparison with torchvision in tests/peers.
add_executable(dump_samples dump_samples.cpp)
target_link_libraries(dump_samples PRIVATE vega::core)
set_target_properties(dump_samples PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
add_dependencies(dump_samples vega_datasets)
