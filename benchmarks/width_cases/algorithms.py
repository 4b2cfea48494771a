"""Each algorithm beside Optuna's nearest, on one core. Epochs take no time, unless it needs a model."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import optuna
import torch
from harness import CORES, Section, run_pipeline
from optuna.pruners import HyperbandPruner, SuccessiveHalvingPruner
from optuna.samplers import BaseSampler, GridSampler, NSGAIISampler, RandomSampler, TPESampler

from width_cases import models
from width_cases.case import Case, Job, pipeline, write_config
from width_cases.searches import COORDINATES, instant_search, new_study, spend

LONGEST = 9
GRID_POINTS = 4
POPULATION = 20
SAMPLERS: dict[str, Callable[[], BaseSampler]] = {
    "random": partial(RandomSampler, 0),
    "TPE": partial(TPESampler, seed=0),
    "NSGA-II": partial(NSGAIISampler, seed=0, population_size=POPULATION),
    "grid": partial(GridSampler, dict.fromkeys(COORDINATES, [i / GRID_POINTS for i in range(GRID_POINTS)])),
}
PRUNERS = {"halving": SuccessiveHalvingPruner(1, 3), "Hyperband": HyperbandPruner(1, LONGEST, 3)}


def instant(
    name: str, small: int, sampler: str, pruner: str = "", keys: Callable[[int], Section] = lambda _: {}
) -> Case:
    """`keys` gives those of the algorithm for a budget."""
    longest = LONGEST if pruner else 1

    def prepare(folder: Path, epochs: int) -> Job:
        algorithm = {"type": name, "policy": {"total_epochs": epochs, "max_epochs": longest}} | keys(epochs)
        # A Sleeper of one epoch writes no checkpoint, and PBT hands them on.
        trainer_epochs = LONGEST if keys is rounds else longest
        config = instant_search(
            algorithm, trainer_epochs, **{"slice": GRID_POINTS} if sampler == "grid" else {}
        )
        return Job(
            write_config(folder, config),
            lambda: spend(new_study(folder, SAMPLERS[sampler](), PRUNERS.get(pruner)), epochs, longest),
        )

    peer = f"Optuna: {sampler}, {pruner}" if pruner else f"Optuna: {sampler}"
    return Case("search_algorithm", name, (small, 10 * small), "epochs", peer, prepare, on_one_core=True)


def generations(epochs: int) -> Section:
    sizes = {"random_samples": POPULATION, "num_individual": POPULATION}
    return {"policy": sizes | {"num_generation": epochs // POPULATION, "num_sample": epochs}}


def rounds(epochs: int) -> Section:
    return {"policy": {"config_count": POPULATION, "each_epochs": 1, "total_rungs": epochs // POPULATION}}


def backbone_nas(folder: Path, trials: int) -> Job:
    def search(algorithm: Section, **ranges: list[int]) -> Section:
        model = {"modules": ["body"], "body": {"type": "ResNet", "base_channel": 4}}
        space = [
            {"key": f"network.body.{key}", "type": "CATEGORY", "range": own} for key, own in ranges.items()
        ]
        step = models.training(model, models.synthetic(models.BATCH, models.BATCH))
        step |= {"pipe_step": "SearchPipeStep", "search_space": {"hyperparameters": space}}
        return pipeline(search=step | {"search_algorithm": algorithm})

    nas = {"type": "BackboneNas", "range": {"max_sample": trials, "min_sample": 5}}
    baseline = search({"type": "RandomSearch", "policy": {"num_sample": trials}}, depth=[34])
    baseline["search"]["search_space"]["hyperparameters"].append(models.RATE)
    baseline["general"] |= {"workers": 1, "threads": 1}

    def peer() -> None:
        with tempfile.TemporaryDirectory() as scratch:
            run_pipeline(Path(scratch, "t"), baseline)

    return Job(write_config(folder, search(nas, depth=[34], doublechannel=[3], downsample=[3])), peer)


def width_search(algorithm: Callable[[int], Section], sampler: str, folder: Path, trials: int) -> Job:
    description = models.resnet(60)

    def peer() -> None:
        whole, data, held_out = (
            models.network(description),
            models.samples(256),
            models.samples(2 * models.BATCH),
        )

        def objective(trial: optuna.Trial) -> tuple[float, float]:
            ratio = trial.suggest_float("ratio", 0, 0.7)
            return -models.accuracy(models.pruned(whole, ratio, data[0]), held_out), -ratio

        torch.set_num_threads(1)
        optuna.create_study(directions=["minimize"] * 2, sampler=SAMPLERS[sampler]()).optimize(
            objective, trials
        )
        torch.set_num_threads(CORES)

    pipe_step = {"type": "SearchPipeStep", "models_folder": str(models.trained_models(folder, description))}
    step = {"pipe_step": pipe_step, "dataset": models.synthetic(256), "search_algorithm": algorithm(trials)}
    return Job(write_config(folder, pipeline(front=step)), peer)


def prune_ea(trials: int) -> Section:
    return {
        "type": "PruneEA",
        "policy": {"random_samples": 2, "num_individual": 2, "num_generation": trials // 2 - 1},
    }


def auto_prune(trials: int) -> Section:
    return {"type": "AutoPrune", "num_samples": trials}


def with_models(name: str, peer: str, prepare: Callable[[Path, int], Job]) -> Case:
    return Case("search_algorithm", name, (2, 20), "models", peer, prepare, on_one_core=True)


CASES = [
    instant("Auto", 100, "TPE", "halving"),
    instant("RandomSearch", 200, "random"),
    instant("GridSearch", 30, "grid"),
    instant("BayesSearch", 50, "TPE"),
    instant("SHA", 300, "random", "halving"),
    instant("AshaHpo", 300, "random", "halving"),
    instant("Hyperband", 300, "random", "Hyperband"),
    instant("BohbHpo", 200, "TPE", "Hyperband"),
    instant("BossHpo", 200, "TPE", "Hyperband"),
    instant("PBTHpo", 200, "NSGA-II", keys=rounds),
    instant("GA", 200, "NSGA-II", keys=generations),
    instant("EvolutionAlgorithm", 200, "NSGA-II", keys=generations),
    with_models("BackboneNas", "vega's `RandomSearch`", backbone_nas),
    with_models("PruneEA", "Optuna, Torch-Pruning", partial(width_search, prune_ea, "NSGA-II")),
    with_models("AutoPrune", "Optuna, Torch-Pruning", partial(width_search, auto_prune, "TPE")),
]
