"""A script's side of a trial. It needs only the standard library."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, SupportsFloat


class TrialAgent:
    """What this run of the script is to do, and its way to report.

    `hyperparameters` has the searched values by their keys. `hps` has them nested at the dots, with the
    target epoch as `hps["trainer"]["epochs"]`. `epochs` is the most that the trial may ever get.
    """

    def __init__(self) -> None:
        if "VEGA_TRIAL" not in os.environ:
            raise RuntimeError("TrialAgent works only in a script that vega's ScriptRunner has started")
        trial = json.loads(Path(os.environ["VEGA_TRIAL"]).read_text(encoding="utf-8"))
        self.worker_id: int = trial["trial"]
        self.seed: int = trial["seed"]
        self.checkpoint_dir = Path(trial["checkpoint_dir"])
        self.start_epoch: int = trial["start_epoch"]
        self.target_epoch: int = trial["target_epoch"]
        self.epochs: int = trial["max_epochs"]
        self.hyperparameters: dict[str, Any] = trial["hyperparameters"]
        self.hps = _nested({**self.hyperparameters, "trainer.epochs": self.target_epoch})
        self.model_desc: dict[str, Any] | None = self.hps.get("network")
        self._record = {"worker_id": self.worker_id, "hps": self.hps, "desc": self.model_desc}

    def update(
        self,
        performance: Mapping[str, SupportsFloat] | None = None,
        epoch: int | None = None,
        **fields: object,
    ) -> dict[str, Any]:
        """Reports the scores after `epoch` epochs in all, by default the target. Returns the record."""
        self._record.update(fields)
        if performance:
            scores = {
                name: float(score) for name, score in performance.items() if hasattr(score, "__float__")
            }
            self._record["performance"] = scores
            line = json.dumps(scores if epoch is None else {**scores, "epoch": int(epoch)})
            # Past any redirection of sys.stdout, and on a line of its own.
            os.write(1, f"\n{line}\n".encode())
        return self.get_record()

    def get_record(self) -> dict[str, Any]:
        return dict(self._record)

    def request(self, action: str, **fields: Any) -> dict[str, Any]:  # noqa: ANN401
        if action not in ("update_record", "get_record"):
            raise ValueError(f"a script can request update_record or get_record, not {action!r}")
        return self.update(**fields)


def _nested(flat: Mapping[str, Any]) -> dict[str, Any]:
    root: dict[str, Any] = {}
    for key, value in flat.items():
        *parents, name = key.split(".")
        section = root
        for parent in parents:
            section = section.setdefault(parent, {})
        section[name] = value
    return root
