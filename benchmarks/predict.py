"""Seconds for `vega predict` on a CSV file, from start to exit, beside a Python script on ONNX Runtime."""

import argparse
import shutil
import sys
from pathlib import Path

import numpy as np
from harness import BUILD, ROOT, VEGA, measure, print_header, print_row, run_pipeline
from inputs import write_rows
from pyarrow import csv


def train(folder: Path) -> Path:
    write_rows(folder / "train.csv", 5000)
    step = {
        "pipe_step": {"type": "TrainPipeStep"},
        "dataset": {"type": "Table", "common": {"data_path": "./train.csv", "target": "label"}},
        "model": {"model_desc": {"type": "Mlp", "hidden": [128, 128]}},
        "trainer": {"epochs": 2},
    }
    run_pipeline(folder / "task", {"pipeline": ["train"], "train": step})
    return folder / "task/output/model"


def best_times(bundle: Path, rows: Path, repeats: int) -> dict[str, float]:
    """The best time of each side, after checking that all predict the same."""
    commands: dict[str, list[str | Path]] = {
        "native": [VEGA, "predict", bundle, rows, "--backend", "native", "-o"],
        "onnx": [VEGA, "predict", bundle, rows, "--backend", "onnx", "-o"],
        "Python": [sys.executable, ROOT / "benchmarks/predict_peer.py", bundle, rows],
    }
    best = dict.fromkeys(commands, float("inf"))
    for _ in range(repeats):
        for side, command in commands.items():
            best[side] = min(best[side], measure([*command, rows.with_name(f"{side}.csv")]).seconds)
    red = [csv.read_csv(rows.with_name(f"{side}.csv"))["probability_red"].to_numpy() for side in commands]
    np.testing.assert_allclose(red[:2], [red[2]] * 2, atol=1e-4)
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    folder = BUILD / "benchmarks/predict"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    bundle = train(folder)
    print_header("Rows", "vega, native", "vega, onnx", "Python", "Python / native")
    for count in (1, 1_000_000):
        write_rows(folder / "rows.csv", count)
        best = best_times(bundle, folder / "rows.csv", repeats)
        seconds = [f"{value:.3f}" for value in best.values()]
        print_row(f"{count:,}", *seconds, f"{best['Python'] / best['native']:.1f}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
