name: vega
channels:
  - conda-forge
dependencies:
  # Tool chain
  - gxx_linux-64=14
  - cmake>=3.28
  - ninja
  - ccache
  - clang-tools=22
  - clang-22  # its built-in headers are what clang-tidy parses with
  - ruff
  - mypy
  - types-pyyaml
  # Required libraries
  - libtorch=2.13.*=cpu_mkl*
  - tbb-devel
  - yaml-cpp
  - libboost-devel
  - spdlog
  - cli11
  - nlohmann_json
  - eigen
  - xxhash
  - zlib
  - libarchive
  - libhwy
  - gtest
  - gmock
  # Optional libraries
  - openmpi
  - libarrow
  - libparquet
  - libvips
  - libonnx
  - onnxruntime-cpp
  - glib  # the headers that libvips includes
  - plotly  # only for plotly.min.js, which reports embed
