# A plugin as a user would write it, outside the folder of built-in ones.
vega_add_plugin(noisy_gate noisy_gate.cpp TORCH)
set_target_properties(noisy_gate PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/plugins)
vega_add_test(torch_engine_test torch_engine_test.cpp NEEDS native_engine noisy_gate torch_engine)
target_compile_definitions(torch_engine_test PRIVATE NOISY_GATE="$<TARGET_FILE:noisy_gate>")
