vega_add_support(dataset_files cifar_file.cpp idx_file.cpp LINK vega_pickle ZLIB::ZLIB)
vega_add_builtin(vega_datasets
  plugin.cpp cifar.cpp class_names.cpp data_folder.cpp mnist.cpp record_reader.cpp synthetic.cpp
  transforms/affine.cpp transforms/arguments.cpp transforms/color.cpp transforms/crop.cpp transforms/enhance.cpp
  transforms/flip.cpp transforms/resize.cpp transforms/tensor.cpp
  LINK Boost::headers dataset_files)
# Loops over pixels have no fixed length, which -O2 does not vectorise.
target_compile_options(vega_datasets PRIVATE $<$<CONFIG:Release>:-O3> -fno-trapping-math)
