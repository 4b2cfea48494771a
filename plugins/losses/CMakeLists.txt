vega_add_builtin(losses exponential.cpp losses.cpp LINK hwy::hwy)
vega_add_builtin(metrics class_metrics.cpp metrics.cpp)
