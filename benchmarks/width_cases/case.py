"""What a row is made of."""

import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import Section, run_pipeline


@dataclass(frozen=True)
class Job:
    """The same work on both sides."""

    # vega's arguments. It runs in the job's folder, where `tasks` is deleted before each run.
    words: Sequence[object]
    peer: Callable[[], object]
    # Not timed.
    before: Callable[[], object] = lambda: None


@dataclass(frozen=True)
class Case:
    # "command", or a kind of class.
    kind: str
    name: str
    # The small and the large one, or 1 alone for work that takes no input.
    sizes: tuple[int, ...]
    unit: str
    peer: str
    # Writes the input of a size into a folder. Not timed.
    prepare: Callable[[Path, int], Job]
    # Where the peer can use no more.
    on_one_core: bool = False
    # Tells apart the rows of one name.
    variant: str = ""
    # What it runs besides, as pairs of kind and name.
    also: tuple[tuple[str, str], ...] = ()

    @property
    def title(self) -> str:
        return f"`{self.name}`, {self.variant}" if self.variant else f"`{self.name}`"


def pipeline(**steps: Section) -> Section:
    return {"general": {"device": "cpu"}, "pipeline": list(steps), **steps}


def write_config(folder: Path, config: Section) -> list[object]:
    """Returns the arguments that run it."""
    (folder / "config.yaml").write_text(json.dumps(config))
    return ["config.yaml", "-t", "t"]


def finished_task(folder: Path, config: Section, *words: object) -> Path:
    task = folder / "earlier"
    shutil.rmtree(task, ignore_errors=True)
    run_pipeline(task, config, *words)
    return task
