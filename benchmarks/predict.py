"""Seconds for `vega predict` on a CSV file, from start to exit, beside a Python script on ONNX Runtime."""

import argparse
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

ROOT = Path(__file__).resolve().parents[1]
VEGA = ROOT / "build/bin/vega"


def write_rows(file: Path, count: int) -> None:
    """Twenty numbers, three categories and one of three classes."""
    rng = np.random.default_rng(count)
    numbers = rng.standard_normal((20, count)).round(4)
    words = pa.array([f"word{i}" for i in range(30)])
    columns = {f"x{i}": values for i, values in enumerate(numbers)}
    columns |= {f"c{i}": words.take(rng.integers(len(words), size=count)) for i in range(3)}
    columns["label"] = pa.array(["red", "green", "blue"]).take(numbers[:3].argmax(axis=0))
    csv.write_csv(pa.table(columns), file, csv.WriteOptions(quoting_style="none"))


def train(folder: Path) -> Path:
    write_rows(folder / "train.csv", 5000)
    step = {
        "pipe_step": {"type": "TrainPipeStep"},
        "dataset": {"type": "Table", "common": {"data_path": "./train.csv", "target": "label"}},
        "model": {"model_desc": {"type": "Mlp", "hidden": [128, 128]}},
        "trainer": {"epochs": 2},
    }
    (folder / "config.json").write_text(json.dumps({"pipeline": ["train"], "train": step}))
    subprocess.run([VEGA, "config.json", "-t", "t"], cwd=folder, check=True, capture_output=True)
    return folder / "tasks/t/output/model"


def measure(bundle: Path, rows: Path, repeats: int) -> dict[str, float]:
    """The best time of each side, after checking that all predict the same."""
    commands: dict[str, list[str | Path]] = {
        "native": [VEGA, "predict", bundle, rows, "--backend", "native", "-o"],
        "onnx": [VEGA, "predict", bundle, rows, "--backend", "onnx", "-o"],
        "Python": [sys.executable, ROOT / "benchmarks/predict_peer.py", bundle, rows],
    }
    best = dict.fromkeys(commands, float("inf"))
    for _ in range(repeats):
        for side, command in commands.items():
            start = time.perf_counter()
            subprocess.run([*command, rows.with_name(f"{side}.csv")], check=True)
            best[side] = min(best[side], time.perf_counter() - start)
    red = [csv.read_csv(rows.with_name(f"{side}.csv"))["probability_red"].to_numpy() for side in commands]
    np.testing.assert_allclose(red[:2], [red[2]] * 2, atol=1e-4)
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    folder = ROOT / "build/benchmarks/predict"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    bundle = train(folder)
    print("| Rows | vega, native | vega, onnx | Python | Python / native |\n|---|---|---|---|---|")
    for count in (1, 1_000_000):
        write_rows(folder / "rows.csv", count)
        best = measure(bundle, folder / "rows.csv", repeats)
        seconds = " | ".join(f"{value:.3f}" for value in best.values())
        print(f"| {count:,} | {seconds} | {best['Python'] / best['native']:.1f} |")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
