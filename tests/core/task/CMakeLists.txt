vega_add_test(journal_test journal_test.cpp)
