vega_add_builtin(networks connections.cpp layers.cpp mobilenet.cpp plugin.cpp resnet.cpp small_networks.cpp)
