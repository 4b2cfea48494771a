"""The vega program on the tables."""

import json
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .tables import Table

PROGRAM = Path(__file__).resolve().parents[2] / "build" / "bin" / "vega"


@dataclass
class Run:
    seconds: float
    events: list[dict[str, Any]]

    def reported(self, metric: str = "value") -> list[float]:
        """For each epoch that was spent. A trial that fails has spent one, with no value."""
        spent = [event for event in self.events if event["event"] in ("epoch", "drop")]
        return [event.get("metrics", {}).get(metric, float("nan")) for event in spent]

    def proposal_seconds(self) -> list[float]:
        """With one worker: for each trial, the time from the event before it to its own."""
        pairs = zip(self.events, self.events[1:], strict=False)
        return [event["time"] - before["time"] for before, event in pairs if event["event"] == "trial"]


def hyperparameter(column: dict[str, Any]) -> dict[str, Any]:
    if "values" in column:
        return {"key": column["name"], "type": "CATEGORY", "range": column["values"]}
    kind = column["type"].upper() + ("_EXP" if column["log"] else "")
    return {"key": column["name"], "type": kind, "range": [column["low"], column["high"]]}


def search(table: Table, seed: int, algorithm: dict[str, Any], **general: object) -> Run:
    config = {
        "general": {"seed": seed, "workers": 1, **general},
        "pipeline": ["search"],
        "search": {
            "pipe_step": {"type": "SearchPipeStep"},
            "search_space": {"hyperparameters": [hyperparameter(column) for column in table.space]},
            "search_algorithm": algorithm,
            "trainer": {"type": "LookupTable", "table": str(table.path)},
        },
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.yaml").write_text(json.dumps(config))
        began = time.perf_counter()
        ended = subprocess.run(
            [PROGRAM, "config.yaml", "-t", "run"], cwd=folder, capture_output=True, text=True
        )
        seconds = time.perf_counter() - began
        if ended.returncode != 0:
            raise RuntimeError(ended.stderr)
        lines = Path(folder, "tasks", "run", "journal.jsonl").read_text().splitlines()
    return Run(seconds, [json.loads(line) for line in lines])
