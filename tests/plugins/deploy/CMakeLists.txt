if(NOT TARGET onnx_format OR NOT TARGET onnx_runtime)
  return()
endif()

vega_add_test(formats_test formats_test.cpp import_test.cpp SANITIZED LINK graph_test_support
  NEEDS deploy native_backend networks onnx_format onnx_runtime)
