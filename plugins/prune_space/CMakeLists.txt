vega_add_builtin(prune_space prune_space.cpp)
