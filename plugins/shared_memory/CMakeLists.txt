vega_add_builtin(shared_memory shared_memory.cpp)
# The sums are plain loops, which -O2 leaves unvectorised.
target_compile_options(shared_memory PRIVATE -O3)
