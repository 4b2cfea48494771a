"""Seconds and memory until a CSV of 50 columns is ready to train on, beside pandas with scikit-learn."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import BUILD, CORES, ROOT, measure, print_header, print_row

DIFFERENT_ROWS = 50_000
REPEATS = 2

# In a process of its own, since a child's peak memory starts from its parent's.
MAKE_ROWS = f"""
import sys, numpy as np, pandas as pd
rng, count = np.random.default_rng(0), {DIFFERENT_ROWS}
columns = {{f"real{{i}}": (rng.normal(size=count) * 10 ** (i % 4)).round(4) for i in range(30)}}
for i in range(5):
    columns[f"real{{i}}"][rng.random(count) < 0.05] = np.nan
columns |= {{f"count{{i}}": rng.poisson(3 ** i, count) for i in range(9)}}
for i in range(10):
    columns[f"kind{{i}}"] = np.char.add("v", (rng.zipf(1.3, count) % 2 ** (i + 2)).astype(str))
pd.DataFrame(columns | {{"target": rng.integers(0, 2, count)}}).to_csv(sys.stdout, index=False)
"""


def time_vega(file: Path) -> tuple[float, float]:
    section = json.dumps({"type": "Table", "common": {"data_path": str(file), "target": "target"}})
    with tempfile.TemporaryDirectory() as cache:
        run = measure([BUILD / "benchmarks/bin/open_table", section, cache, CORES])
    return run.seconds, run.mib


def time_pandas(file: Path, engine: str) -> tuple[float, float]:
    run = measure([sys.executable, ROOT / "benchmarks/table_loading_peer.py", file, engine])
    return float(run.output), run.mib


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", type=int, default=[100_000, 1_000_000])
    header, body = subprocess.check_output([sys.executable, "-c", MAKE_ROWS]).split(b"\n", 1)
    print_header("Rows", "MB", "vega", "pandas, C parser", "pandas, pyarrow parser", "Ratio")
    for rows in parser.parse_args().rows:
        with tempfile.NamedTemporaryFile(suffix=".csv") as out:
            out.writelines([header + b"\n"] + [body] * (rows // DIFFERENT_ROWS))
            out.flush()
            os.fsync(out.fileno())
            file = Path(out.name)
            ours = min(time_vega(file) for _ in range(REPEATS))
            peers = [min(time_pandas(file, engine) for _ in range(REPEATS)) for engine in ("c", "pyarrow")]
            cells = [f"{seconds:.2f} s, {memory:.0f} MB" for seconds, memory in [ours, *peers]]
            print_row(f"{rows:,}", f"{out.tell() / 1e6:.0f}", *cells, f"{min(peers)[0] / ours[0]:.1f}")


if __name__ == "__main__":
    main()
