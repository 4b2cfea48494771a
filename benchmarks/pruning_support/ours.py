"""Runs one step of vega."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from pruning_support.workloads import Section

ROOT = Path(__file__).resolve().parents[2]
EVALUATOR = {"type": "Evaluator", "host_evaluator": {"type": "HostEvaluator", "evaluate_latency": False}}


@dataclass(frozen=True)
class Result:
    task: Path

    @property
    def folder(self) -> Path:
        return self.task / "output/step"

    @property
    def weights(self) -> Path:
        return self.folder / "model_0.safetensors"

    def read(self, stem: str) -> Section:
        return json.loads((self.folder / f"{stem}_0.json").read_text())

    @property
    def accuracy(self) -> float:
        """On the test split, in percent."""
        return 100 * self.read("performance")["test_accuracy"]


def run_step(task: Path, seed: int, step: Section) -> Result:
    shutil.rmtree(task, ignore_errors=True)
    task.parent.mkdir(parents=True, exist_ok=True)
    general = {"seed": seed, "threads": 1, "device": "cpu", "task": {"local_base_path": str(task.parent)}}
    config = task.with_name(f"{task.name}.yaml")
    config.write_text(json.dumps({"general": general, "pipeline": ["step"], "step": step}))
    run = subprocess.run([ROOT / "build/bin/vega", config, "-t", task.name], capture_output=True, text=True)
    if run.returncode != 0:
        sys.exit(f"vega failed on {config}:\n{run.stdout}{run.stderr}")
    shutil.rmtree(task / "cache", ignore_errors=True)
    return Result(task)
