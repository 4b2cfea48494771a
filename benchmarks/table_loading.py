"""Seconds and memory until a CSV of 50 columns is ready to train on, beside pandas with scikit-learn."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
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


def measure(command: list[str]) -> tuple[float, float, str]:
    """Seconds, peak megabytes and output."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise RuntimeError(f"{command[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024, output


def time_vega(file: Path) -> tuple[float, float]:
    section = json.dumps({"type": "Table", "common": {"data_path": str(file), "target": "target"}})
    threads = str(len(os.sched_getaffinity(0)))
    with tempfile.TemporaryDirectory() as cache:
        return measure([str(ROOT / "build/benchmarks/bin/open_table"), section, cache, threads])[:2]


def time_pandas(file: Path, engine: str) -> tuple[float, float]:
    peer = ROOT / "benchmarks/table_loading/peer.py"
    _, memory, seconds = measure([sys.executable, str(peer), str(file), engine])
    return float(seconds), memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", type=int, default=[100_000, 1_000_000])
    header, body = subprocess.check_output([sys.executable, "-c", MAKE_ROWS]).split(b"\n", 1)
    print(
        "| Rows | MB | vega | pandas, C parser | pandas, pyarrow parser | Ratio |\n|---|---|---|---|---|---|"
    )
    for rows in parser.parse_args().rows:
        with tempfile.NamedTemporaryFile(suffix=".csv") as out:
            out.writelines([header + b"\n"] + [body] * (rows // DIFFERENT_ROWS))
            out.flush()
            os.fsync(out.fileno())
            file = Path(out.name)
            ours = min(time_vega(file) for _ in range(REPEATS))
            peers = [min(time_pandas(file, engine) for _ in range(REPEATS)) for engine in ("c", "pyarrow")]
            cells = " | ".join(f"{seconds:.2f} s, {memory:.0f} MB" for seconds, memory in [ours, *peers])
            print(
                f"| {rows:,} | {out.tell() / 1e6:.0f} | {cells} | {min(peers)[0] / ours[0]:.1f} |", flush=True
            )


if __name__ == "__main__":
    main()
