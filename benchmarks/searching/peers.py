"""Optuna on the tables. Each function returns what a run saw, in order."""

import math
import time
from pathlib import Path
from typing import Any

import optuna

from .tables import Table

optuna.logging.set_verbosity(optuna.logging.ERROR)


def suggest(trial: optuna.Trial, table: Table) -> dict[str, Any]:
    sample = {}
    for column in table.space:
        name = column["name"]
        if column["type"] == "categorical":
            sample[name] = trial.suggest_categorical(name, column["values"])
        elif column["type"] == "ordinal":
            # By index, so that TPE can use the order.
            sample[name] = column["values"][trial.suggest_int(name, 0, len(column["values"]) - 1)]
        else:
            draw = trial.suggest_int if column["type"] == "int" else trial.suggest_float
            sample[name] = draw(name, column["low"], column["high"], log=column["log"])
    return sample


def tpe(table: Table, seed: int, epochs: int, pruner: str) -> list[float]:
    """A value for each epoch; in a table of final values, a trial is one epoch."""
    length = max(1, table.epochs)
    pruners = {
        "none": optuna.pruners.NopPruner(),
        "halving": optuna.pruners.SuccessiveHalvingPruner(min_resource=1, reduction_factor=3),
        "hyperband": optuna.pruners.HyperbandPruner(min_resource=1, max_resource=length, reduction_factor=3),
    }
    sampler = optuna.samplers.TPESampler(seed=seed)
    # Hyperband hashes the study's name to choose brackets.
    study = optuna.create_study(
        study_name=f"seed {seed}", direction=table.direction, sampler=sampler, pruner=pruners[pruner]
    )
    used: set[int] = set()
    values: list[float] = []
    while len(values) < epochs:
        trial = study.ask()
        for epoch, value in enumerate(table.curves[table.nearest(suggest(trial, table), used)], 1):
            values.append(float(value))
            trial.report(value, epoch)
            if math.isnan(value) or (epoch < length and trial.should_prune()):
                study.tell(trial, state=optuna.trial.TrialState.PRUNED)
                break
        else:
            study.tell(trial, value)
    return values[:epochs]


def nsga2(table: Table, seed: int, trials: int, population: int) -> list[list[float]]:
    """The value and the FLOPs of each trial."""

    def objective(trial: optuna.Trial) -> tuple[float, float]:
        row = table.nearest(suggest(trial, table), set())
        return table.curves[row, -1], table.costs["flops"][row]

    sampler = optuna.samplers.NSGAIISampler(seed=seed, population_size=population)
    study = optuna.create_study(directions=[table.direction, "minimize"], sampler=sampler)
    study.optimize(objective, n_trials=trials)
    return [trial.values for trial in study.trials]


def seconds_on_sqlite(table: Table, trials: int, folder: Path) -> float:
    """For random trials of one epoch."""
    began = time.perf_counter()
    study = optuna.create_study(
        storage=f"sqlite:///{folder}/optuna.db", sampler=optuna.samplers.RandomSampler(0)
    )
    study.optimize(
        lambda trial: table.curves[table.nearest(suggest(trial, table), set()), -1], n_trials=trials
    )
    return time.perf_counter() - began
