set(parts losses lr_schedulers metrics native_engine networks optimizers torch_engine trainer vega_datasets)
vega_add_support(training_rig rig.cpp LINK vega_test_support Threads::Threads)
target_compile_options(training_rig PRIVATE -O0)
vega_add_test(training_test components_test.cpp config_test.cpp device_test.cpp group_test.cpp trainer_test.cpp
  transfer_test.cpp
  LINK training_rig NEEDS ${parts})

# tests/peers/test_training.py drives this program.
add_executable(training_probe probe.cpp)
target_link_libraries(training_probe PRIVATE training_rig)
set_target_properties(training_probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
add_dependencies(training_probe ${parts})
