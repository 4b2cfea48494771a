vega_add_test(config_test config_test.cpp schema_test.cpp yaml_test.cpp)
