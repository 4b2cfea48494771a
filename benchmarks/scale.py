"""Holds the program to its figures for many workers and many trials."""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import SLEEPER, VEGA, Section, memory, peak_memory, print_header, print_row, start

WORKERS = 256


def start_search(folder: Path, step: Section, *arguments: str) -> subprocess.Popen[str]:
    config = {"pipeline": ["search"], "search": {"pipe_step": "SearchPipeStep", **step}}
    (folder / "config.yaml").write_text(json.dumps(config))
    command = [VEGA, "config.yaml", "-t", "t", "--plugin", SLEEPER, *arguments]
    return start(command, cwd=folder, stdout=subprocess.DEVNULL)


def sleeping(algorithm: Section, **trainer: float) -> Section:
    space = [{"key": f"trainer.{name}", "type": "FLOAT", "range": [0, 1]} for name in "ab"]
    return {
        "search_space": {"hyperparameters": space},
        "search_algorithm": algorithm,
        "trainer": {"type": "Sleeper", **trainer},
    }


def follow(folder: Path, process: subprocess.Popen[str], skip: int = 0) -> Iterator[Section]:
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
    with start_search(folder, step, "--set", f"general.workers={WORKERS}") as process:
        process.wait()
        events = [event for event in follow(folder, process) if event["event"] in ("step", "epoch")]
    worked = sum(event.get("seconds", 0) for event in events)
    share = worked / WORKERS / (events[-1]["time"] - events[0]["time"])
    print_row(
        f"{WORKERS} workers under `Auto`, {policy['total_epochs']:,} epochs of {seconds:g} s",
        f"{share:.1%} of the workers' time is spent in epochs",
    )


def resume(folder: Path, _: float) -> None:
    count = 100_000
    step = sleeping({"type": "RandomSearch", "policy": {"num_sample": 2 * count}})
    with start_search(folder, step) as process:
        next(event for event in follow(folder, process) if event.get("trial") == count)
        process.kill()
    size = (folder / "tasks/t/journal.jsonl").stat().st_size
    began = time.time()
    with start_search(folder, step, "--resume") as process:
        epochs = (event for event in follow(folder, process, size) if event["event"] == "epoch")
        seconds = next(epochs)["time"] - began
        time.sleep(10)
        mib = memory(process.pid, "VmHWM")
        process.kill()
    print_row(
        f"`--resume` of a journal of {count:,} trials",
        f"the next epoch ends after {seconds:.1f} s; {mib:.0f} MiB at the peak",
    )


def growth(folder: Path, _: float) -> None:
    space = [{"key": "trainer.optimizer.params.lr", "type": "FLOAT_EXP", "range": [1e-4, 1e-1]}]
    step = {
        "dataset": {"type": "Synthetic", "common": {"shape": [16], "train_size": 256}},
        "model": {"model_desc": {"type": "Mlp", "hidden": [16]}},
        "search_space": {"hyperparameters": space},
        "search_algorithm": {"type": "RandomSearch", "policy": {"num_sample": 20_000}},
    }
    with start_search(folder, step) as process:
        events = follow(folder, process)
        for count in (1_000, 10_000):
            next(event for event in events if event.get("trial") == count)
            resident = {pid: memory(pid, "VmRSS") for pid in peak_memory(process.pid)}
            own = resident.pop(process.pid)
            print_row(
                f"after {count:,} MLP trials",
                f"`vega` holds {own:.0f} MiB, its workers {sum(resident.values()):.0f} MiB",
            )
        process.kill()


def main() -> None:
    parts: dict[str, Callable[[Path, float], None]] = {"busy": busy, "resume": resume, "memory": growth}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=list(parts))
    parser.add_argument("--epoch-seconds", type=float, default=2, help="shorter epochs are the harder test")
    options = parser.parse_args()
    print_header("Case", "Result")
    for name in options.parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder), options.epoch_seconds)


if __name__ == "__main__":
    main()
