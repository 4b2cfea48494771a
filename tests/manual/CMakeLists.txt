vega_add_support(manual_pages pages.cpp LINK vega_test_support)
target_compile_options(manual_pages PRIVATE -O0)
vega_add_test(manual_full_size_test full_size_test.cpp FULL LINK manual_pages NEEDS vega_product)

# The pages describe a build with every optional library.
if(TARGET table AND TARGET images AND TARGET onnx_runtime)
  vega_add_test(manual_test reader.cpp examples_test.cpp references_test.cpp LINK manual_pages NEEDS vega_product)
endif()
