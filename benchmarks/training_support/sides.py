"""Runs vega and the peer on pinned cores."""

import contextlib
import csv
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from training_support.workloads import CLASSES, SEARCH_EPOCHS, SEARCH_TRIALS, SGD, Workload

ROOT = Path(__file__).resolve().parents[2]
SEARCHED = {"lr": [0.001, 0.05], "momentum": [0.5, 0.95], "weight_decay": [1e-6, 1e-3]}


def start_pinned(command: list[str], cores: list[int], **options: Any) -> subprocess.Popen[str]:  # noqa: ANN401
    return subprocess.Popen(command, text=True, preexec_fn=lambda: os.sched_setaffinity(0, cores), **options)


def peak_memory(pid: int) -> dict[int, float]:
    """The most MiB that a process, and each one below it, has held so far."""
    peaks = {}
    # It may end at any moment.
    with contextlib.suppress(OSError):
        if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            peaks[pid] = int(found[1]) / 1024
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                peaks |= peak_memory(int(child))
    return peaks


def config(workload: Workload, engine: str, folder: Path) -> dict[str, Any]:
    samples = workload.batch_size * workload.batches * workload.ranks
    # An epoch of two samples leaves little but its validation.
    train, val = {"training": (samples, 0), "validation": (2, samples), "search": (samples, samples // 8)}[
        workload.work
    ]
    data = {"shape": workload.shape, "classes": CLASSES, "batch_size": workload.batch_size, "shuffle": True}
    data |= {"train_size": train, "val_size": val, "test_size": 0} | ({} if val else {"train_portion": 1})
    general = {
        "task": {"local_base_path": str(folder)},
        "device": "cpu",
        "workers": 1,
        "threads": workload.cores // workload.ranks,
    }
    step: dict[str, Any] = {
        "pipe_step": {"type": "TrainPipeStep", "ranks": workload.ranks},
        "dataset": {"type": "Synthetic", "common": data},
        "model": {"model_desc": workload.model},
        "trainer": {"epochs": 2, "engine": engine, "optimizer": {"type": "SGD", "params": SGD}},
    }
    if workload.work == "validation":
        # The peer holds no optimizer's state either.
        step["trainer"]["optimizer"]["params"] = {"lr": SGD["lr"]}
    if workload.work == "search":
        general |= {"workers": workload.cores, "threads": 1}
        step["pipe_step"] = {"type": "SearchPipeStep"}
        step["trainer"]["epochs"] = SEARCH_EPOCHS
        step["search_algorithm"] = {"type": "RandomSearch", "policy": {"num_sample": SEARCH_TRIALS}}
        step["search_space"] = {
            "hyperparameters": [
                {"key": f"trainer.optimizer.params.{name}", "type": "FLOAT_EXP", "range": limits}
                for name, limits in SEARCHED.items()
            ]
        }
    return {"general": general, "pipeline": ["timed"], "timed": step}


@dataclass
class Run:
    # Of the second epoch, or of a whole search from the program's start to its end.
    seconds: float
    # The peaks of vega and of its workers, added.
    mib: float
    parameters: int
    trials: list[dict[str, float]]


def run_vega(workload: Workload, engine: str, cores: list[int]) -> Run:
    with tempfile.TemporaryDirectory() as name, tempfile.TemporaryFile("w+") as output:
        folder = Path(name)
        (folder / "config.yaml").write_text(json.dumps(config(workload, engine, folder / "tasks")))
        peaks: dict[int, float] = {}
        start = time.perf_counter()
        command = [str(ROOT / "build/bin/vega"), str(folder / "config.yaml")]
        with start_pinned(command, cores, stdout=output, stderr=output) as process:
            while process.poll() is None:
                peaks |= peak_memory(process.pid)
                time.sleep(0.02)
        seconds = time.perf_counter() - start
        if process.returncode != 0:
            output.seek(0)
            sys.exit(f"vega failed on {workload.name}:\n{output.read()}")

        (task,) = (path.parent for path in folder.glob("tasks/*/journal.jsonl"))
        rows = list(csv.DictReader((task / "output/timed/trials.csv").read_text().splitlines()))
        if any(row["status"] != "finished" for row in rows):
            sys.exit(f"a trial of {workload.name} did not finish")
        trials = []
        if workload.work == "search":
            trials = [
                {key: float(row[f"trainer.optimizer.params.{key}"]) for key in SEARCHED} for row in rows
            ]
        else:
            events = map(json.loads, (task / "journal.jsonl").read_text().splitlines())
            seconds = [event["seconds"] for event in events if event.get("event") == "epoch"][-1]
        return Run(seconds, sum(peaks.values()), round(1000 * float(rows[0]["params"])), trials)


class Peer:
    """One PyTorch process on all the cores, or for a search or several ranks one on each."""

    def __init__(self, workload: Workload, cores: list[int]) -> None:
        command = [sys.executable, "-m", "training_support.peer", json.dumps(asdict(workload))]
        environment = os.environ | {"TORCHINDUCTOR_CACHE_DIR": str(ROOT / "build/benchmarks/inductor")}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.meeting = tempfile.TemporaryDirectory()
        environment |= {"GLOO_SOCKET_IFNAME": "lo", "MEETING": f"file://{self.meeting.name}/store"}
        apart = workload.work == "search" or workload.ranks > 1
        self.processes = [
            start_pinned(
                command, own, cwd=ROOT / "benchmarks", env=environment | {"RANK": str(rank)}, **pipes
            )
            for rank, own in enumerate([[core] for core in cores] if apart else [cores])
        ]
        self.parameters = 0

    def run(self, mode: str, batches: int, trials: list[dict[str, float]]) -> float:
        """The seconds of the slowest process. Start-up, compiling and warming up are not among them."""
        for index, process in enumerate(self.processes):
            request = {"mode": mode, "batches": batches, "trials": trials[index :: len(self.processes)]}
            print(json.dumps(request), file=process.stdin, flush=True)
        lines = [process.stdout.readline() for process in self.processes if process.stdout]
        if not all(lines):
            sys.exit(f"PyTorch failed in its {mode} mode")
        answers = [json.loads(line) for line in lines]
        self.parameters = answers[0]["parameters"]
        return max(answer["seconds"] for answer in answers)

    def mib(self) -> float:
        return sum(peak_memory(process.pid)[process.pid] for process in self.processes)

    def close(self) -> None:
        for process in self.processes:
            process.communicate()
        self.meeting.cleanup()
