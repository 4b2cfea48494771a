vega_add_test(native_engine_test comparison.cpp plan_test.cpp reference.cpp reference_test.cpp rewrite_test.cpp
  SANITIZED LINK vega_native NEEDS native_engine)
vega_add_test(native_with_torch_test torch_test.cpp NEEDS native_engine torch_engine)
# The reference does real arithmetic.
set_source_files_properties(comparison.cpp reference.cpp PROPERTIES COMPILE_OPTIONS -O1)
