find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_cxx_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session)
find_library(ONNXRUNTIME_LIBRARY onnxruntime)
if(NOT ONNXRUNTIME_INCLUDE_DIR OR NOT ONNXRUNTIME_LIBRARY)
  message(STATUS "ONNX Runtime was not found; the OnnxRuntime backend is left out")
  return()
endif()

vega_add_builtin(onnx_runtime onnx_runtime.cpp LINK ${ONNXRUNTIME_LIBRARY})
target_include_directories(onnx_runtime SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR})
