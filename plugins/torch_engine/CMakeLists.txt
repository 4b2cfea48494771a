vega_add_builtin(torch_engine device.cpp engine.cpp operators.cpp plan.cpp TORCH)
