"""Runs the real vega on small configs."""

import json
import subprocess
import time
from pathlib import Path

BUILD = Path(__file__).parents[2] / "build"
VEGA = BUILD / "bin/vega"
RATE = "trainer.optimizer.params.lr"


def search_step(**changes):
    return {
        "pipe_step": {"type": "SearchPipeStep"},
        "dataset": {
            "type": "Synthetic",
            "common": {"shape": [6], "classes": 3, "train_size": 200, "batch_size": 16},
        },
        "model": {"model_desc": {"type": "Mlp", "hidden": [16]}},
        "search_space": {
            "hyperparameters": [
                {"key": RATE, "type": "FLOAT_EXP", "range": [1e-4, 1e-1]},
                {"key": "network.hidden", "type": "CATEGORY", "range": [[16], [32], [16, 16]]},
            ]
        },
        "search_algorithm": {"type": "BOHB", "policy": {"total_epochs": 60, "max_epochs": 9}},
        "trainer": {"optimizer": {"type": "SGD"}},
        **changes,
    }


def troubled(action, **params):
    """A trainer whose trials go wrong."""
    return {"optimizer": {"type": "SGD"}, "callbacks": [{"type": "Trouble", "action": action, **params}]}


def command(folder, steps, *more):
    general = {"workers": 1, "plugins": [str(BUILD / "lib/troubles.so")]}
    (folder / "config.json").write_text(json.dumps({"general": general, "pipeline": list(steps), **steps}))
    return [VEGA, "config.json", "-t", "t", *more]


def run(folder, steps, *more, status=0):
    """Returns the task's folder."""
    ended = subprocess.run(command(folder, steps, *more), cwd=folder, capture_output=True, text=True)
    assert ended.returncode == status, ended.stdout + ended.stderr
    assert "incomplete" not in ended.stderr
    return folder / "tasks/t"


def events(task, kind):
    lines = (task / "journal.jsonl").read_text().split("\n")[:-1]
    return [event for event in map(json.loads, lines) if event["event"] == kind]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
