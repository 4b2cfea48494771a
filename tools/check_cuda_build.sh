#!/usr/bin/env bash
# Builds vega against the LibTorch in PyTorch's CUDA wheel, checks that this is what gets loaded, and runs the
# tests of the engine and the trainer with it. It needs pip, a CUDA toolkit of the wheel's major version, 6 GB of
# disk and no GPU.
#
# usage: tools/check_cuda_build.sh FOLDER [PYTORCH VERSION]
# The wheel stays in FOLDER; the program is build-cuda/bin/vega.
set -euo pipefail

[[ $# -eq 1 || $# -eq 2 ]] || { echo "usage: $0 FOLDER [PYTORCH VERSION]" >&2 && exit 2; }
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
folder=$(realpath -m "$1")
version=${2:-2.13.0}
wheel=$folder/torch-$version
torch=$wheel/torch
build=$root/build-cuda
nvcc=$(type -P nvcc) || { echo "$0: nvcc is not on the PATH" >&2 && exit 2; }

# This also installs the compiler and the other libraries.
"$root/dev" build build.ninja
tools=$(realpath "$root/.envs/build")
compiler=$tools/bin/$(uname -m)-conda-linux-gnu-g++
[[ -d $torch ]] || python3 -m pip install --quiet --no-compile --target "$wheel" "torch==$version"

# The environment holds a LibTorch for the CPU, so the wheel's libraries must come first.
export PATH=$tools/bin:$PATH CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1 CCACHE_COMPILERCHECK='%compiler% -dumpfullversion'
cmake -S "$root" -B "$build" -G Ninja -DCMAKE_PREFIX_PATH="$torch;$tools" \
  -DCMAKE_BUILD_RPATH="$torch/lib;$tools/lib" -DCMAKE_EXE_LINKER_FLAGS="-Wl,-rpath-link,'$tools/lib'" \
  -DCMAKE_CXX_COMPILER="$compiler" \
  -DCMAKE_CXX_COMPILER_LAUNCHER="$tools/bin/ccache" -DCMAKE_CUDA_COMPILER="$nvcc" \
  -DCMAKE_CUDA_HOST_COMPILER="$compiler" -DTORCH_CUDA_ARCH_LIST=8.0
ninja -C "$build" -j "$(nproc)" vega_product torch_engine_test training_test

loaded=$(ldd "$build/lib/vega/plugins/torch_engine.so")
for library in libtorch_cpu.so libtorch_cuda.so libc10.so libc10_cuda.so; do
  grep -F "$library => $torch/lib/$library" <<<"$loaded" ||
    { echo "$0: the Torch engine does not load the wheel's $library" >&2 && exit 1; }
done
if ninja -C "$build" -t deps | grep -E '/include/(ATen|c10|torch)/' | grep -vF -m 3 "$torch/include/"; then
  echo "$0: these headers are not the wheel's" >&2 && exit 1
fi
ctest --test-dir "$build" --output-on-failure --no-tests=error -R '^(torch_engine|training)_test$'
echo "vega compiles, links and runs with PyTorch $version's CUDA build"
