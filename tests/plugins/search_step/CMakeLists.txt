vega_add_test(search_step_test budgets_test.cpp candidates_test.cpp NEEDS vega_product)
vega_add_test(search_examples_test examples_test.cpp FULL NEEDS vega_product)
