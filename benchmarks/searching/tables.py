"""Tables of training results, looked up by the same rule as vega's LookupTable."""

import csv
import gzip
from pathlib import Path
from typing import Any

import numpy as np
import yaml


class Table:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.name = path.stem
        meta = yaml.safe_load(path.read_text())
        self.space: list[dict[str, Any]] = meta["space"]
        self.epochs: int = meta["epochs"]
        self.direction: str = meta["direction"]
        self.best: float = meta["best"]
        self.median: float = meta["median"]

        file = path.parent / meta["file"]
        with gzip.open(file, "rt") if file.suffix == ".gz" else file.open() as text:
            header, *rows = csv.reader(text)
        cells = dict(zip(header, zip(*rows, strict=True), strict=True))
        self.costs = {name: np.array(cells[name], float) for name in meta["costs"]}
        curve = [f"epoch_{epoch + 1}" for epoch in range(self.epochs)] or ["final"]
        better = np.fmax if self.direction == "maximize" else np.fmin
        self.curves = better.accumulate(np.array([cells[name] for name in curve], float).T, axis=1)
        self.positions = []
        for column in self.space:
            place = {cell: position(column, parse(column, cell)) for cell in set(cells[column["name"]])}
            self.positions.append(np.array([place[cell] for cell in cells[column["name"]]]))

    def nearest(self, sample: dict[str, Any], used: set[int]) -> int:
        """Also adds the row to `used`, on a table of learning curves."""
        distances = np.zeros(len(self.curves))
        for column, positions in zip(self.space, self.positions, strict=True):
            squares = (positions - position(column, sample[column["name"]])) ** 2
            distances += np.minimum(squares, 1) if column["type"] == "categorical" else squares
        if len(used) == len(distances):
            used.clear()
        distances[list(used)] = np.inf
        row = int(distances.argmin())
        if self.epochs:
            used.add(row)
        return row

    def regrets(self, values: list[float]) -> np.ndarray:
        """The normalised regret of the best value so far, after each value."""
        regrets = (np.array(values, float) - self.best) / (self.median - self.best)
        return np.minimum.accumulate(np.fmin(regrets, 1))

    def hypervolumes(self, results: list[list[float]]) -> np.ndarray:
        """After each pair of value and FLOPs, the share of the whole table's hypervolume that they cover.

        The reference point is the median value at the most FLOPs.
        """
        flops = self.costs["flops"]

        def covered(pairs: np.ndarray) -> float:
            pairs = pairs[pairs[:, 1].argsort()]
            heights = np.maximum.accumulate(
                np.fmax((pairs[:, 0] - self.median) / (self.best - self.median), 0)
            )
            return float(heights @ np.diff(pairs[:, 1], append=flops.max()))

        whole = covered(np.column_stack([self.curves[:, -1], flops]))
        return np.array([covered(np.array(results[: count + 1])) / whole for count in range(len(results))])


def parse(column: dict[str, Any], cell: str) -> object:
    return cell if cell in column.get("values", []) else float(cell)


def position(column: dict[str, Any], value: Any) -> float:  # noqa: ANN401
    if "values" in column:
        index = column["values"].index(value)
        return index / max(1, len(column["values"]) - 1) if column["type"] == "ordinal" else index
    scale = np.log if column["log"] else float
    return (scale(value) - scale(column["low"])) / (scale(column["high"]) - scale(column["low"]))
