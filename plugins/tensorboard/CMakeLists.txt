vega_add_builtin(tensorboard records.cpp tensorboard.cpp LINK Boost::headers)
