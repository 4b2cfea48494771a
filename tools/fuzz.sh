#!/usr/bin/env bash
# tools/fuzz.sh [SECONDS]: fuzzes the parsers of .pth, safetensors, CIFAR and IDX files with libFuzzer, after
# ./dev build. What it finds lands in build/fuzz; keep that as tests/plugins/parsers/samples/found_NAME.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
tools=$(realpath .envs/build)
work=build/fuzz
mkdir -p "$work/corpus"

objects=()
for source in tests/plugins/parsers/parsers.cpp plugins/pickle/*.cpp plugins/pth_importer/{pth_file,state_dict}.cpp \
  datasets/{cifar,idx}_file.cpp core/src/base/safetensors.cpp core/src/weights/stored_type.cpp; do
  objects+=("$work/$(basename "$source").o")
  "$tools/bin/ccache" "$tools"/bin/clang++-[0-9]* -std=c++20 -O1 -g1 -fsanitize=fuzzer-no-link,address,undefined \
    -fno-sanitize-recover=all -DFMT_SHARED -I. -Icore/include -isystem "$tools/include" -c "$source" -o "${objects[-1]}"
done
"$tools"/bin/clang++-[0-9]* -fsanitize=fuzzer,address,undefined "${objects[@]}" -o "$work/parsers" \
  -Lbuild/lib -L"$tools/lib" -Wl,-rpath,"$PWD/build/lib:$tools/lib",-rpath-link,"$tools/lib" \
  -lvega_core -lfmt -larchive -lz
exec "$work/parsers" "$work/corpus" tests/plugins/parsers/samples -max_total_time="${1:-120}" -timeout=10 \
  -malloc_limit_mb=256 -artifact_prefix="$work/"
