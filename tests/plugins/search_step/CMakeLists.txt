vega_add_test(search_step_test budgets_test.cpp candidates_test.cpp disk_test.cpp leaks_test.cpp NEEDS vega_product)
