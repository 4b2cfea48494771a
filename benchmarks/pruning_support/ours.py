"""Runs one step of vega."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from harness import Section, run_pipeline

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
    general = {"seed": seed, "threads": 1, "device": "cpu"}
    run_pipeline(task, {"general": general, "pipeline": ["step"], "step": step})
    shutil.rmtree(task / "cache", ignore_errors=True)
    return Result(task)
