"""From data to a good model: vega beside Optuna with tuned PyTorch, as whole processes on the same cores."""

import argparse
import json
import os
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

from harness import BUILD, FASHION_MNIST, ROOT, TUNED_ALLOCATOR, measure
from racing import ours
from racing.jobs import JOBS
from racing.results import Heat, Point, draw, print_table

SHARES = (1 / 8, 1 / 4, 1.0)


def run_heat(name: str, seed: int, images: Path, scale: float) -> Heat:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        data = ours.dataset(JOBS[name], images, folder)
        ours.write_splits(data, seed, folder)
        command = [sys.executable, "-m", "racing.peer", name, seed, folder, time.time(), scale]
        measure(command, cwd=ROOT / "benchmarks", env=os.environ | TUNED_ALLOCATOR)
        peer = json.loads((folder / "peer.json").read_text())
        runs = {
            share: ours.run(JOBS[name], data, seed, share * peer["seconds"], folder / f"task_{index}")
            for index, share in enumerate(SHARES)
        }
    heat = Heat(peer["seconds"], [Point(*point) for point in peer["curve"]], runs)
    print(name, seed, json.dumps(asdict(heat)), file=sys.stderr, flush=True)
    return heat


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", choices=list(JOBS), help="by default all")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--scale", type=float, default=1, help="multiplies the time of the peer's searches")
    parser.add_argument("--data", type=Path, default=FASHION_MNIST, help="all of Fashion-MNIST")
    parser.add_argument("--picture", type=Path, default=BUILD / "benchmarks/race.png")
    arguments = parser.parse_args()
    races = {
        JOBS[name]: [
            run_heat(name, seed, arguments.data.resolve(), arguments.scale) for seed in arguments.seeds
        ]
        for name in arguments.jobs or JOBS
    }
    print_table(races)
    draw(races, arguments.picture)


if __name__ == "__main__":
    main()
