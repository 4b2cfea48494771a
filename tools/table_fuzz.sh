#!/usr/bin/env bash
# tools/table_fuzz.sh [SECONDS]: fuzzes the reading of tables with libFuzzer, after ./dev build. What it finds
# lands in build/fuzz_tables; keep that as tests/plugins/table/samples/found_NAME.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
tools=$(realpath .envs/build)
work=build/fuzz_tables
mkdir -p "$work"

objects=()
for source in tests/plugins/table/read_any.cpp \
  plugins/table/{cells,column,division,encoding,fitting,frame,parquet_source,preparation,target,text_*}.cpp; do
  objects+=("$work/$(basename "$source").o")
  "$tools/bin/ccache" "$tools"/bin/clang++-[0-9]* -std=c++20 -g1 -fsanitize=fuzzer-no-link,address,undefined \
    -fno-sanitize-recover=all -DFMT_SHARED -I. -Icore/include -isystem "$tools/include" -c "$source" -o "${objects[-1]}"
done
"$tools"/bin/clang++-[0-9]* -fsanitize=fuzzer,address,undefined "${objects[@]}" -o "$work/tables" \
  -Lbuild/lib -L"$tools/lib" -Wl,-rpath,"$PWD/build/lib:$tools/lib",-rpath-link,"$tools/lib" \
  -lvega_core -lfmt -larrow -lparquet -ltbb
# Single cells first, then whole files.
for length in 40 1024; do
  mkdir -p "$work/corpus_$length"
  "$work/tables" "$work/corpus_$length" tests/plugins/table/samples -max_total_time="$((${1:-120} / 2))" -timeout=10 \
    -max_len=$length -artifact_prefix="$work/"
done
