"""Each type of step but ExportPipeStep, which the exporters' rows run."""

import logging
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import onnxruntime
import torch
from harness import CORES
from onnxruntime import quantization

from width_cases import models, searches
from width_cases.case import Case, Job, pipeline, write_config
from width_cases.models import BATCH, accuracy, folded, network, samples, sgd, synthetic, train, training

SMALL = models.resnet(100)
ROW = [50]
MLP = {"type": "Mlp", "hidden": [96, 48]}
EVALUATOR = {"type": "HostEvaluator", "evaluate_latency": False}
VALIDATION = 2 * BATCH

logging.getLogger().setLevel(logging.ERROR)


def train_step(name: str, ranks: int, folder: Path, size: int) -> Job:
    def peer() -> None:
        model = network(SMALL)
        train(model, samples(size), sgd(model), ranks * BATCH)
        accuracy(model.eval(), samples(VALIDATION))
        torch.save(model.state_dict(), folder / "model.pth")

    step = training(SMALL, synthetic(size)) | {"pipe_step": name}
    return Job(write_config(folder, pipeline(train=step)), peer)


def multi_task_step(folder: Path, rounds: int) -> Job:
    def peer() -> None:
        body = network(SMALL)[:-1]
        tasks = [torch.nn.Sequential(body, network(SMALL)[-1]) for _ in range(2)]
        optimizers, data = list(map(sgd, tasks)), [samples(VALIDATION) for _ in tasks]
        for _ in range(rounds):
            for model, optimizer, own in zip(tasks, optimizers, data, strict=True):
                train(model, own, optimizer)
                accuracy(model.eval(), own)
                torch.save([model.state_dict(), optimizer.state_dict()], folder / "checkpoint.pth")

    task = training(SMALL, synthetic(VALIDATION))
    del task["pipe_step"]
    pipe_step = {"type": "MultiTaskPipeStep", "tasks": ["one", "two"], "multi_task_epochs": rounds}
    return Job(write_config(folder, pipeline(both={"pipe_step": pipe_step, "one": task, "two": task})), peer)


def search_steps(folder: Path, trials: int, rows: int, refit: bool) -> Job:
    def peer() -> None:
        data, held_out = samples(rows, ROW), samples(VALIDATION, ROW)

        def fit(lr: float) -> float:
            model = network(MLP, ROW)
            train(model, data, sgd(model, lr))
            torch.save(model.state_dict(), folder / "model.pth")
            return -accuracy(model.eval(), held_out)

        torch.set_num_threads(1)
        study = searches.new_study(folder)
        study.optimize(lambda trial: fit(trial.suggest_float("lr", 1e-4, 1e-1, log=True)), trials)
        if refit:
            fit(study.best_params["lr"])
        torch.set_num_threads(CORES)

    search = training(MLP, synthetic(rows, shape=ROW)) | {
        "pipe_step": "SearchPipeStep",
        "search_space": {"hyperparameters": [models.RATE]},
        "search_algorithm": {"type": "RandomSearch", "policy": {"num_sample": trials}},
    }
    more = {"refit": {"pipe_step": "RefitPipeStep"}} if refit else {}
    return Job(write_config(folder, pipeline(search=search, **more)), peer)


def benchmark_step(folder: Path, size: int) -> Job:
    pipe_step = {"type": "BenchmarkPipeStep", "models_folder": str(models.trained_models(folder, SMALL))}
    step = {"pipe_step": pipe_step, "dataset": synthetic(BATCH, test=size), "evaluator": EVALUATOR}
    return Job(
        write_config(folder, pipeline(score=step)), lambda: accuracy(folded(network(SMALL)), samples(size))
    )


def prune_step(folder: Path, thousands: int) -> Job:
    description, size = models.resnet(thousands), 20 * BATCH

    def peer() -> None:
        whole, data, held_out = network(description), samples(size), samples(VALIDATION)
        model, teacher = models.pruned(whole, 1 - 0.5**0.5, data[0][:256]), folded(whole)
        accuracy(teacher, held_out)
        accuracy(model, held_out)
        train(model, data, sgd(model), teacher=teacher)
        accuracy(model.eval(), held_out)

    pipe_step = {"type": "PrunePipeStep", "models_folder": str(models.trained_models(folder, description))}
    step = {"pipe_step": pipe_step, "dataset": synthetic(size), "trainer": models.TRAINER}
    return Job(write_config(folder, pipeline(prune=step)), peer)


def quantize_step(folder: Path, thousands: int) -> Job:
    trained = models.trained_models(folder, models.resnet(thousands))
    exact, int8 = trained.parent / "model/model.onnx", folder / "int8.onnx"

    def peer() -> None:
        batches = iter([{"input": x.contiguous().numpy()} for x in samples(512)[0].split(BATCH)])
        reader = SimpleNamespace(get_next=lambda: next(batches, None))
        unsigned = quantization.QuantType.QUInt8
        quantization.quantize_static(exact, int8, reader, per_channel=True, activation_type=unsigned)
        for file in (exact, int8):
            run = partial(onnxruntime.InferenceSession(file).run, None)
            for x in samples(VALIDATION)[0].split(BATCH):
                run({"input": x.contiguous().numpy()})

    # The peer never takes a layer back to float.
    pipe_step = {"type": "QuantizePipeStep", "models_folder": str(trained), "max_loss": 1}
    return Job(write_config(folder, pipeline(int8={"pipe_step": pipe_step, "dataset": synthetic(512)})), peer)


CASES = [
    Case(
        "pipe_step",
        "TrainPipeStep",
        (500, 5000),
        "images",
        "PyTorch",
        partial(train_step, "TrainPipeStep", 1),
    ),
    Case(
        "pipe_step",
        "HorovodTrainStep",
        (500, 5000),
        "images",
        "PyTorch, threads",
        partial(train_step, "HorovodTrainStep", CORES),
    ),
    Case("pipe_step", "MultiTaskPipeStep", (2, 20), "rounds", "PyTorch", multi_task_step),
    Case(
        "pipe_step",
        "SearchPipeStep",
        (10, 100),
        "MLPs",
        "Optuna, PyTorch",
        lambda folder, trials: search_steps(folder, trials, 3000, refit=False),
        on_one_core=True,
    ),
    Case(
        "pipe_step",
        "RefitPipeStep",
        (20_000, 200_000),
        "rows",
        "Optuna, PyTorch",
        lambda folder, rows: search_steps(folder, 1, rows, refit=True),
        on_one_core=True,
    ),
    Case("pipe_step", "BenchmarkPipeStep", (1000, 10_000), "images", "PyTorch", benchmark_step),
    Case("pipe_step", "PrunePipeStep", (60, 600), "k weights", "Torch-Pruning", prune_step),
    Case("pipe_step", "QuantizePipeStep", (100, 1000), "k weights", "ONNX Runtime", quantize_step),
]
