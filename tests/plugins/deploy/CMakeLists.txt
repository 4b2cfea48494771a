if(NOT TARGET onnx_format OR NOT TARGET onnx_runtime)
  return()
endif()

vega_add_test(formats_test formats_test.cpp import_test.cpp SANITIZED LINK graph_test_support
  NEEDS deploy native_backend networks onnx_format onnx_runtime torch_engine)
vega_add_test(deploy_test bundle_test.cpp torchscript_test.cpp LINK graph_test_support NEEDS noisy_gate vega_product)
target_compile_definitions(deploy_test PRIVATE NOISY_GATE="$<TARGET_FILE:noisy_gate>")
