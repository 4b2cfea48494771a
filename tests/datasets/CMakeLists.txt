vega_add_test(datasets_test synthetic_test.cpp SANITIZED NEEDS vega_datasets)
