"""Runs vega and the peer on pinned cores."""

import csv
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from harness import BUILD, ROOT, journal, memory, run_pipeline, start

from training_support.workloads import CLASSES, SEARCH_EPOCHS, SEARCH_TRIALS, SGD, Workload

SEARCHED = {"lr": [0.001, 0.05], "momentum": [0.5, 0.95], "weight_decay": [1e-6, 1e-3]}


def config(workload: Workload, engine: str) -> dict[str, Any]:
    samples = workload.batch_size * workload.batches * workload.ranks
    # An epoch of two samples leaves little but its validation.
    train, val = {"training": (samples, 0), "validation": (2, samples), "search": (samples, samples // 8)}[
        workload.work
    ]
    data = {"shape": workload.shape, "classes": CLASSES, "batch_size": workload.batch_size, "shuffle": True}
    data |= {"train_size": train, "val_size": val, "test_size": 0} | ({} if val else {"train_portion": 1})
    general = {"device": "cpu", "workers": 1, "threads": workload.cores // workload.ranks}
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
    with tempfile.TemporaryDirectory() as folder:
        task = Path(folder, "task")
        run = run_pipeline(task, config(workload, engine), cores=cores)
        rows = list(csv.DictReader((task / "output/timed/trials.csv").read_text().splitlines()))
        if any(row["status"] != "finished" for row in rows):
            sys.exit(f"a trial of {workload.name} did not finish")
        trials, seconds = [], run.seconds
        if workload.work == "search":
            trials = [
                {key: float(row[f"trainer.optimizer.params.{key}"]) for key in SEARCHED} for row in rows
            ]
        else:
            seconds = [event["seconds"] for event in journal(task) if event["event"] == "epoch"][-1]
        return Run(seconds, run.mib, round(1000 * float(rows[0]["params"])), trials)


class Peer:
    """One PyTorch process on all the cores, or for a search or several ranks one on each."""

    def __init__(self, workload: Workload, cores: list[int], allocator: dict[str, str]) -> None:
        command = [sys.executable, "-m", "training_support.peer", json.dumps(asdict(workload))]
        environment = os.environ | allocator | {"TORCHINDUCTOR_CACHE_DIR": str(BUILD / "benchmarks/inductor")}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.meeting = tempfile.TemporaryDirectory()
        environment |= {"GLOO_SOCKET_IFNAME": "lo", "MEETING": f"file://{self.meeting.name}/store"}
        apart = workload.work == "search" or workload.ranks > 1
        self.processes = [
            start(command, own, cwd=ROOT / "benchmarks", env=environment | {"RANK": str(rank)}, **pipes)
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
        return sum(memory(process.pid, "VmHWM") for process in self.processes)

    def close(self) -> None:
        for process in self.processes:
            process.communicate()
        self.meeting.cleanup()
