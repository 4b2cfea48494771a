vega_add_builtin(search_space listed_space.cpp)
