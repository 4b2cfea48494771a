vega_add_builtin(tabm tabm.cpp)
