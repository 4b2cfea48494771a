vega_add_test(search_algorithms_test auto_test.cpp contract_test.cpp schedules_test.cpp samplers_test.cpp
  models_test.cpp LINK search_parts NEEDS algorithms)
