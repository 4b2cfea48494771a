vega_add_builtin(prune_space prune_searches.cpp prune_space.cpp)
