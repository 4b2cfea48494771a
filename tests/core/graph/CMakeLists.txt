vega_add_support(graph_test_support models.cpp random_graph.cpp ../../plugins/native_engine/reference.cpp
  LINK vega_test_support)
# The reference does real arithmetic, but more optimisation would cost more time than it saves.
target_compile_options(graph_test_support PRIVATE -O1)

vega_add_test(graph_test arch_params_test.cpp branches_test.cpp description_test.cpp graph_test.cpp pruning_test.cpp
  SANITIZED LINK graph_test_support NEEDS networks)
