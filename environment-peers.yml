# Python peers, for benchmarks and interoperability tests only.
name: vega-peers
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pytorch=2.13.*=cpu_mkl*
  - torchvision
  - optuna
  - safetensors
  - scikit-learn
  - pyyaml
  - pytest
