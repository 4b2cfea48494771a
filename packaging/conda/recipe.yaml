# rattler-build build --recipe packaging/conda --channel conda-forge
context:
  version: 0.1.0

package:
  # conda-forge's `vega` is a library for charts.
  name: vega-automl
  version: ${{ version }}

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script:
    - cmake -S . -B build -G Ninja ${CMAKE_ARGS} -DVEGA_BUNDLE=OFF -DVEGA_TESTS=OFF -DVEGA_WERROR=OFF
      -DMPI_LAUNCHER="${PREFIX}/bin/mpirun"
    - cmake --build build --parallel "${CPU_COUNT}"
    - cmake --install build

requirements:
  build:
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - cmake >=3.28
    - ninja
  host:
    - cli11
    - eigen
    - fmt
    - glib
    - libarchive
    - libarrow
    - libboost-devel
    - libhwy
    - libjpeg-turbo
    - libonnx
    - libparquet
    - libprotobuf
    - libtorch 2.13.* cpu_mkl*
    - libvips
    - nlohmann_json
    - onnxruntime-cpp
    - openmpi
    - plotly
    - spdlog
    - tbb-devel
    - xxhash
    - yaml-cpp
    - zlib
  ignore_run_exports:
    from_package:
      # Only its headers are used.
      - libboost-devel

tests:
  - script:
      - test "$(vega --version)" = "vega ${{ version }}"
      # Each of these plugins is left out if its library is not found.
      - vega list dataset Table
      - vega list dataset ImageFolder
      - vega list transport Mpi
      - vega list backend OnnxRuntime
      - vega "${PREFIX}/share/vega/configs/quickstart.yaml" -t quickstart --set general.cluster.launcher=mpi
        --set search.search_algorithm.policy.total_epochs=13 --set search.dataset.common.limit=256
      - test -s tasks/quickstart/output/report.html

about:
  summary: A native AutoML pipeline, from your data to a small deployable model
  license: MIT
  license_file: LICENSE
