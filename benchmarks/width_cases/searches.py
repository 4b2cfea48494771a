"""A search whose epochs take no time, in vega and in Optuna. Both keep a journal on disk."""

import random
import warnings
from pathlib import Path
from typing import Any

import optuna
from harness import SLEEPER, Section
from optuna.storages.journal import JournalFileBackend, JournalStorage

from width_cases.case import pipeline

COORDINATES = "abcdef"

optuna.logging.set_verbosity(optuna.logging.ERROR)
warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)


def instant_search(algorithm: Section, epochs: int = 1, **range_keys: int) -> Section:
    space = [
        {"key": f"trainer.{name}", "type": "FLOAT", "range": [0, 1], **range_keys} for name in COORDINATES
    ]
    step = {
        "pipe_step": "SearchPipeStep",
        "search_space": {"hyperparameters": space},
        "search_algorithm": algorithm,
        "trainer": {"type": "Sleeper", "epochs": epochs},
    }
    return pipeline(search=step) | {"general": {"plugins": [str(SLEEPER)]}}


def open_study(
    folder: Path,
    sampler: optuna.samplers.BaseSampler | None = None,
    pruner: optuna.pruners.BasePruner | None = None,
) -> optuna.Study:
    storage = JournalStorage(JournalFileBackend(str(folder / "optuna.log")))
    sampler = sampler or optuna.samplers.RandomSampler(0)
    return optuna.create_study(
        study_name="search", storage=storage, sampler=sampler, pruner=pruner, load_if_exists=True
    )


def new_study(folder: Path, *parts: Any) -> optuna.Study:  # noqa: ANN401
    (folder / "optuna.log").unlink(missing_ok=True)
    return open_study(folder, *parts)


def spend(study: optuna.Study, total_epochs: int, max_epochs: int = 1) -> None:
    """On the Sleeper's loss."""
    noise = random.Random(0)

    def objective(trial: optuna.Trial) -> float:
        nonlocal total_epochs
        distance = sum(abs(trial.suggest_float(name, 0, 1) - 0.3) for name in COORDINATES)
        for epoch in range(1, max_epochs + 1):
            loss = distance + noise.uniform(0.9, 1.1) / epoch
            total_epochs -= 1
            if total_epochs == 0:
                study.stop()
                break
            if epoch < max_epochs:
                trial.report(loss, epoch)
                if trial.should_prune():
                    raise optuna.TrialPruned
        return loss

    study.optimize(objective)
