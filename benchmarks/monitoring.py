"""What watching costs, on searches of instant trials: ./dev bench monitoring [--trials 10000]"""

import argparse
import json
import random
import statistics
import sys
import tempfile
from pathlib import Path

from harness import ROOT, VEGA, measure

sys.path.append(str(ROOT))
from tools.browser import CHROMIUM, Browser  # noqa: E402

COLUMNS = [f"x{i}" for i in range(6)]


def write_search(folder: Path, trials: int) -> None:
    rng = random.Random(0)
    points = [[rng.random() for _ in COLUMNS] for _ in range(trials)]
    rows = [[*point, sum((x - 0.3) ** 2 / 2**i for i, x in enumerate(point))] for point in points]
    (folder / "rows.csv").write_text(
        "".join(",".join(map(str, row)) + "\n" for row in [[*COLUMNS, "epoch_1"], *rows])
    )
    space = [{"name": name, "type": "float", "low": 0, "high": 1} for name in COLUMNS]
    table = {"file": "rows.csv", "direction": "minimize", "epochs": 1, "space": space}
    (folder / "table.yaml").write_text(json.dumps(table))
    step = {
        "pipe_step": {"type": "SearchPipeStep"},
        "search_space": {
            "hyperparameters": [{"key": name, "type": "FLOAT", "range": [0, 1]} for name in COLUMNS]
        },
        "search_algorithm": {"type": "RandomSearch", "policy": {"num_sample": trials}},
        "trainer": {"type": "LookupTable", "table": str(folder / "table.yaml")},
    }
    (folder / "config.yaml").write_text(json.dumps({"pipeline": ["search"], "search": step}))


def time_vega(folder: Path, words: list[str], repeats: int = 5) -> None:
    runs = [measure([VEGA, *words], cwd=folder) for _ in range(repeats)]
    wall = statistics.median(run.seconds for run in runs)
    cpu = statistics.mean(run.cpu_seconds for run in runs)
    print(f"vega {' '.join(words):<28} {wall:7.3f} s, {cpu:7.3f} s of CPU", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10_000)
    trials = parser.parse_args().trials
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print("1000 trials")
        write_search(folder, 1000)
        time_vega(folder, ["config.yaml"])
        print(f"{trials} trials")
        write_search(folder, trials)
        time_vega(folder, ["config.yaml", "-t", "large"], repeats=1)
        for words in [["--help"], ["list"], ["status"], ["status", "large"], ["report", "large"]]:
            time_vega(folder, words)
        report = folder / "tasks/large/output/report.html"
        if CHROMIUM:
            with Browser() as browser:
                times = [browser.open(report) for _ in range(3)]
            print(
                f"{report.stat().st_size / 1e6:.1f} MB; all charts drawn after",
                *(f"{t:.2f} s" for t in times),
            )


if __name__ == "__main__":
    main()
