vega_add_test(refit_test refit_test.cpp SANITIZED LINK graph_test_support pruning_parts
  NEEDS native_engine networks torch_engine)
vega_add_test(prune_step_test prune_step_test.cpp LINK vega_test_support NEEDS vega_product)
