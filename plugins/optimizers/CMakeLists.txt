vega_add_builtin(optimizers optimizers.cpp)
# Lets the loop over the parameters become vector code, square roots included.
target_compile_options(optimizers PRIVATE -O3 -fno-math-errno)
vega_add_builtin(lr_schedulers lr_schedulers.cpp)
