"""From data to a good model: vega beside Optuna with tuned PyTorch, as whole processes on the same cores."""

import argparse
import json
import os
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

from harness import BUILD, FASHION_MNIST, ROOT, TUNED_ALLOCATOR, Section, measure
from racing import ours
from racing.jobs import JOBS
from racing.results import Heat, Point, draw, print_table

SHARES = (1 / 8, 1 / 4, 1 / 2, 1.0)
RESULTS = BUILD / "benchmarks/race"


def run_peer(name: str, seed: int, data: Section, scale: float, folder: Path) -> Heat:
    ours.write_splits(data, seed, folder)
    command = [sys.executable, "-m", "racing.peer", name, seed, folder, time.time(), scale]
    measure(command, cwd=ROOT / "benchmarks", env=os.environ | TUNED_ALLOCATOR)
    peer = json.loads((folder / "peer.json").read_text())
    return Heat(peer["seconds"], [Point(*point) for point in peer["curve"]], {})


def run_heat(name: str, seed: int, arguments: argparse.Namespace) -> Heat:
    file = RESULTS / f"{name}_{seed}_{arguments.scale:g}.json"
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        data = ours.dataset(JOBS[name], arguments.data.resolve(), folder)
        kept = arguments.resume and file.exists()
        heat = Heat.read(file) if kept else run_peer(name, seed, data, arguments.scale, folder)
        for index, share in enumerate(SHARES):
            if share not in heat.ours:
                seconds = share * heat.peer_seconds
                heat.ours[share] = ours.run(JOBS[name], data, seed, seconds, folder / f"task_{index}")
                file.write_text(json.dumps(asdict(heat)))
    return heat


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", choices=list(JOBS), help="by default all")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--scale", type=float, default=1, help="multiplies the time of the peer's searches")
    parser.add_argument("--data", type=Path, default=FASHION_MNIST, help="all of Fashion-MNIST")
    parser.add_argument("--resume", action="store_true", help="keep what an earlier run has measured")
    arguments = parser.parse_args()
    RESULTS.mkdir(parents=True, exist_ok=True)
    races = {
        JOBS[name]: [run_heat(name, seed, arguments) for seed in arguments.seeds]
        for name in arguments.jobs or JOBS
    }
    print_table(races)
    draw(races, RESULTS / "race.png")
    print(f"\nThe picture and each seed's figures are in {RESULTS}")


if __name__ == "__main__":
    main()
