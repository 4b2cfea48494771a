add_library(vega_kernels STATIC
  src/copy.cpp src/gemm.cpp src/pointwise.cpp src/simd.cpp src/stencil.cpp src/stencil_groups.cpp
  src/winograd_filters.cpp src/winograd_tiles.cpp)
target_include_directories(vega_kernels PUBLIC include PRIVATE src)
target_link_libraries(vega_kernels PUBLIC hwy::hwy)
# Inner loops rely on having their invariant branches moved out.
if(VEGA_SANITIZE)
  target_compile_options(vega_kernels PRIVATE -O1)
else()
  target_compile_options(vega_kernels PRIVATE -O3)
endif()
set_target_properties(vega_kernels PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
