#!/usr/bin/env bash
# tools/fuzz.sh parsers|table [SECONDS]: runs libFuzzer, after ./dev build, on the parsers of .pth, safetensors, CIFAR
# and IDX files, or on the reading of tables. What it finds lands in build/fuzz/NAME; keep that as
# tests/plugins/NAME/samples/found_SOMETHING.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

name=${1:-}
case $name in
  parsers)
    sources=(tests/plugins/parsers/parsers.cpp plugins/pickle/*.cpp plugins/pth_importer/{pth_file,state_dict}.cpp
      datasets/{cifar,idx}_file.cpp core/src/base/safetensors.cpp core/src/weights/stored_type.cpp)
    libraries=(-larchive -lz) level=-O1 limits=(-malloc_limit_mb=256)
    ;;
  table)
    sources=(tests/plugins/table/read_any.cpp
      plugins/table/{cells,column,division,encoding,fitting,frame,parquet_source,preparation,target,text_*}.cpp)
    # Single cells first, then whole files.
    libraries=(-larrow -lparquet -ltbb) level=-O0 limits=(-max_len=40 -max_len=1024)
    ;;
  *) echo 'usage: tools/fuzz.sh parsers|table [SECONDS]' >&2 && exit 2 ;;
esac
tools=$(realpath .envs/build)
work=build/fuzz/$name
mkdir -p "$work"

objects=()
for source in "${sources[@]}"; do
  objects+=("$work/$(basename "$source").o")
  "$tools/bin/ccache" "$tools"/bin/clang++-[0-9]* -std=c++20 "$level" -g1 -fsanitize=fuzzer-no-link,address,undefined \
    -fno-sanitize-recover=all -DFMT_SHARED -I. -Icore/include -isystem "$tools/include" -c "$source" -o "${objects[-1]}"
done
"$tools"/bin/clang++-[0-9]* -fsanitize=fuzzer,address,undefined "${objects[@]}" -o "$work/fuzzer" \
  -Lbuild/lib -L"$tools/lib" -Wl,-rpath,"$PWD/build/lib:$tools/lib",-rpath-link,"$tools/lib" \
  -lvega_core -lfmt "${libraries[@]}"
for limit in "${limits[@]}"; do
  mkdir -p "$work/corpus$limit"
  "$work/fuzzer" "$work/corpus$limit" "tests/plugins/$name/samples" "$limit" -timeout=10 -artifact_prefix="$work/" \
    -max_total_time="$((${2:-120} / ${#limits[@]}))"
done
