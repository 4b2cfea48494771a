vega_add_plugin(sleeper sleeper.cpp)
