vega_add_support(pruning_parts calibration.cpp layer.cpp least_squares.cpp matrix.cpp pruner.cpp redundancy.cpp
  refit.cpp solvers.cpp)
target_link_libraries(pruning_parts PRIVATE Eigen3::Eigen TBB::tbb vega_kernels)
# Their loops over rows are plain ones, which -O2 leaves unvectorised.
set_source_files_properties(least_squares.cpp matrix.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>;-fno-trapping-math")

vega_add_builtin(pruning latency.cpp plugin.cpp prune_job.cpp prune_step.cpp LINK pruning_parts pipesteps_parts)
target_link_libraries(pruning PRIVATE Boost::headers)
