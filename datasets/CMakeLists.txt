vega_add_builtin(vega_datasets plugin.cpp synthetic.cpp)
