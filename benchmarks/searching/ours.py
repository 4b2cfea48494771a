"""The vega program on the tables."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import journal, run_pipeline

from .tables import Table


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
        task = Path(folder, "task")
        return Run(run_pipeline(task, config).seconds, journal(task))
