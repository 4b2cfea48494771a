vega_add_test(networks_test networks_test.cpp SANITIZED LINK graph_test_support NEEDS networks)

# For the comparisons with PyTorch in tests/peers.
add_executable(run_model run_model.cpp)
target_link_libraries(run_model PRIVATE vega::core)
set_target_properties(run_model PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
add_dependencies(run_model native_engine networks pth_exporter pth_importer)
