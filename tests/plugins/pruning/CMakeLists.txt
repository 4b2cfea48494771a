vega_add_test(refit_test refit_test.cpp SANITIZED LINK graph_test_support pruning_parts
  NEEDS native_engine networks)
