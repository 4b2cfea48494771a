"""vega's search algorithms beside Optuna's, on a folder of tables: ./dev bench search FOLDER"""

import argparse
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from searching import ours, peers
from searching.tables import Table

EPOCHS = [250, 500, 1000]
TRIALS = [20, 40, 50, 100]
FRONT_TRIALS = [25, 50, 100, 200]

# Takes a table, a seed and some budgets, and returns the figure after each budget.
Method = Callable[[Table, int, list[int]], list[float]]


def after(figures: np.ndarray, budgets: list[int]) -> list[float]:
    return [figures[:budget][-1] for budget in budgets]


def vega_regrets(algorithm: str, table: Table, seed: int, budgets: list[int]) -> list[float]:
    """On the way to the last budget."""
    policy = {"total_epochs": budgets[-1], "max_epochs": max(1, table.epochs)}
    run = ours.search(table, seed, {"type": algorithm, "policy": policy})
    return after(table.regrets(run.reported()), budgets)


def planned_regrets(table: Table, seed: int, budgets: list[int]) -> list[float]:
    """A run for each budget, since Auto spends the end of one on finishing trials."""
    return [vega_regrets("Auto", table, seed, [budget])[0] for budget in budgets]


def optuna_regrets(pruner: str, table: Table, seed: int, budgets: list[int]) -> list[float]:
    return after(table.regrets(peers.tpe(table, seed, budgets[-1], pruner)), budgets)


def vega_hypervolumes(table: Table, seed: int, budgets: list[int]) -> list[float]:
    run = ours.search(
        table, seed, {"objective_keys": ["value", "flops"], "policy": {"num_sample": budgets[-1]}}
    )
    results = [[value, flops] for value, flops in zip(run.reported(), run.reported("flops"), strict=True)]
    return after(table.hypervolumes(results), budgets)


def optuna_hypervolumes(population: int, table: Table, seed: int, budgets: list[int]) -> list[float]:
    return after(table.hypervolumes(peers.nsga2(table, seed, budgets[-1], population)), budgets)


def compare(
    title: str, tables: list[Table], methods: dict[str, Method], budgets: list[int], seeds: int
) -> None:
    if not tables:
        return
    print(f"\n{title}: {budgets}; mean and standard error of {seeds} seeds")
    for name, method in methods.items():
        with ProcessPoolExecutor() as pool:
            runs = [[pool.submit(method, table, seed, budgets) for seed in range(seeds)] for table in tables]
            figures = np.array([[run.result() for run in row] for row in runs])
        rows = {table.name: row for table, row in zip(tables, figures, strict=True)}
        if len(tables) > 1:
            rows["mean"] = figures.mean(axis=0)
        for table_name, row in rows.items():
            errors = row.std(axis=0, ddof=1) / np.sqrt(seeds)
            cells = [
                f"{mean:.3f} ({error:.3f})" for mean, error in zip(row.mean(axis=0), errors, strict=True)
            ]
            print(f"{name:24}{table_name:34}", *cells, flush=True)


def compare_quality(tables: list[Table], seeds: int) -> None:
    on_curves: dict[str, Method] = {
        "Auto": planned_regrets,
        "TPE, halving": partial(optuna_regrets, "halving"),
        "BOHB": partial(vega_regrets, "BOHB"),
        "TPE, Hyperband": partial(optuna_regrets, "hyperband"),
    }
    compare("Regret by epochs", [table for table in tables if table.epochs], on_curves, EPOCHS, seeds)

    finals = [table for table in tables if not table.epochs and "flops" not in table.costs]
    on_finals: dict[str, Method] = {
        "Auto": partial(vega_regrets, "Auto"),
        "TPE": partial(optuna_regrets, "none"),
    }
    compare("Regret by trials", finals, on_finals, TRIALS, seeds)

    fronts = [table for table in tables if not table.epochs and "flops" in table.costs]
    on_fronts: dict[str, Method] = {"Auto": vega_hypervolumes}
    on_fronts |= {f"NSGA-II, population {size}": partial(optuna_hypervolumes, size) for size in (10, 20, 50)}
    compare("Hypervolume by trials", fronts, on_fronts, FRONT_TRIALS, seeds)


def compare_speed(table: Table) -> None:
    print(f"\nSpeed on {table.name}, with trials of one epoch and one worker")
    for algorithm in ("RandomSearch", "Auto"):
        for trials in (1000, 10_000):
            run = ours.search(
                table, 0, {"type": algorithm, "policy": {"num_sample": trials, "max_epochs": 1}}
            )
            last = np.array(run.proposal_seconds()[-200:]) * 1000
            print(
                f"{algorithm}, {trials} trials: {run.seconds:.2f} s in all; "
                f"the last 200 proposals: mean {last.mean():.1f} ms, longest {last.max():.0f} ms",
                flush=True,
            )
    print(f"Auto with time_limit 5s: {ours.search(table, 0, {}, time_limit='5s').seconds:.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        seconds = peers.seconds_on_sqlite(table, 100, Path(folder))
    print(f"Optuna on SQLite, 100 random trials: {seconds:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of tables, as docs/search.md describes them")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--only", choices=["quality", "speed"])
    arguments = parser.parse_args()
    tables = [Table(path) for path in sorted(arguments.folder.glob("*.yaml"))]
    if not tables:
        parser.error(f"{arguments.folder} holds no .yaml file")
    if arguments.only != "speed":
        compare_quality(tables, arguments.seeds)
    if arguments.only != "quality":
        compare_speed(max(tables, key=lambda table: table.epochs))


if __name__ == "__main__":
    main()
