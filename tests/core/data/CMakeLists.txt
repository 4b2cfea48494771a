vega_add_test(data_test cache_test.cpp section_test.cpp splits_test.cpp stream_test.cpp SANITIZED NEEDS vega_datasets)
