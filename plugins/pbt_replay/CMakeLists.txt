vega_add_builtin(pbt_replay pbt_replay.cpp)
