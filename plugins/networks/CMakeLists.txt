vega_add_builtin(networks
  connections.cpp foreign_names.cpp layers.cpp mobilenet.cpp plugin.cpp resnet.cpp small_networks.cpp torchvision.cpp)
