vega_add_test(kernels_test kernels_test.cpp SANITIZED LINK vega_kernels)
