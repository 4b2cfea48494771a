vega_add_support(vega_native
  arena.cpp builder.cpp direct_convolution.cpp foreign_layer.cpp group_norm.cpp layout_layers.cpp native_plan.cpp
  pointwise_layer.cpp product_step.cpp sample_layers.cpp schedule.cpp stencil_layers.cpp table_layers.cpp team.cpp
  translate.cpp winograd_convolution.cpp
  LINK vega_kernels TBB::tbb)
vega_add_builtin(native_engine plugin.cpp LINK vega_native)
