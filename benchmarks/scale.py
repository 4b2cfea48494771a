"""Holds the program to its figures for many workers and many trials."""

import argparse
import json
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from training_support.sides import ROOT, peak_memory

WORKERS = 256


def start(folder: Path, step: dict[str, Any], *arguments: str) -> subprocess.Popen[bytes]:
    config = {"pipeline": ["search"], "search": {"pipe_step": "SearchPipeStep", **step}}
    (folder / "config.yaml").write_text(json.dumps(config))
    command = [ROOT / "build/bin/vega", "config.yaml", "-t", "t", "--plugin", ROOT / "build/lib/sleeper.so"]
    return subprocess.Popen([*map(str, command), *arguments], cwd=folder, stdout=subprocess.DEVNULL)


def sleeping(algorithm: dict[str, Any], **trainer: float) -> dict[str, Any]:
    space = [{"key": f"trainer.{name}", "type": "FLOAT", "range": [0, 1]} for name in "xy"]
    return {
        "search_space": {"hyperparameters": space},
        "search_algorithm": algorithm,
        "trainer": {"type": "Sleeper", **trainer},
    }


def follow(folder: Path, process: subprocess.Popen[bytes], skip: int = 0) -> Iterator[dict[str, Any]]:
    """The journal's events as they come, from the byte `skip` on."""
    path = folder / "tasks/t/journal.jsonl"
    while not path.exists() and process.poll() is None:
        time.sleep(0.01)
    with path.open("rb") as journal:
        journal.seek(skip)
        unread = b""
        while True:
            ended = process.poll() is not None
            *lines, unread = (unread + journal.read()).split(b"\n")
            yield from map(json.loads, lines)
            if ended:
                return
            time.sleep(0.05)


def busy(folder: Path, seconds: float) -> None:
    policy = {"total_epochs": 100 * WORKERS, "max_epochs": 9}
    step = sleeping({"policy": policy}, epochs=9, seconds=seconds)
    with start(folder, step, "--set", f"general.workers={WORKERS}") as process:
        process.wait()
        events = [event for event in follow(folder, process) if event["event"] in ("step", "epoch")]
    worked = sum(event.get("seconds", 0) for event in events)
    share = worked / WORKERS / (events[-1]["time"] - events[0]["time"])
    print(f"{WORKERS} workers under Auto, with epochs of {seconds:g} s: {share:.1%} busy (target 95%)")


def resume(folder: Path, _: float) -> None:
    count = 100_000
    step = sleeping({"type": "RandomSearch", "policy": {"num_sample": 2 * count}})
    with start(folder, step) as process:
        next(event for event in follow(folder, process) if event.get("trial") == count)
        process.kill()
    size = (folder / "tasks/t/journal.jsonl").stat().st_size
    began = time.time()
    with start(folder, step, "--resume") as process:
        epochs = (event for event in follow(folder, process, size) if event["event"] == "epoch")
        seconds = next(epochs)["time"] - began
        time.sleep(10)
        mib = peak_memory(process.pid)[process.pid]
        process.kill()
    print(f"{count:,} trials: next epoch {seconds:.2f} s after --resume (target 5), in {mib:.0f} MiB (500)")


def resident(pid: int) -> float:
    found = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


def memory(folder: Path, _: float) -> None:
    space = [{"key": "trainer.optimizer.params.lr", "type": "FLOAT_EXP", "range": [1e-4, 1e-1]}]
    step = {
        "dataset": {"type": "Synthetic", "common": {"shape": [16], "train_size": 256}},
        "model": {"model_desc": {"type": "Mlp", "hidden": [16]}},
        "search_space": {"hyperparameters": space},
        "search_algorithm": {"type": "RandomSearch", "policy": {"num_sample": 20_000}},
    }
    with start(folder, step) as process:
        events = follow(folder, process)
        for count in (1_000, 10_000):
            next(event for event in events if event.get("trial") == count)
            workers = sum(resident(pid) for pid in peak_memory(process.pid) if pid != process.pid)
            print(
                f"after {count:,} MLP trials: vega {resident(process.pid):.0f} MiB, workers {workers:.0f} MiB"
            )
        process.kill()


def main() -> None:
    parts: dict[str, Callable[[Path, float], None]] = {"busy": busy, "resume": resume, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=list(parts))
    parser.add_argument("--epoch-seconds", type=float, default=2, help="shorter epochs are the harder test")
    options = parser.parse_args()
    for name in options.parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder), options.epoch_seconds)


if __name__ == "__main__":
    main()
