vega_add_builtin(torchscript plugin.cpp script.cpp TORCH)
