"""Small ResNets and their data, as vega's sections and in PyTorch at its best without compiling."""

import copy
import math
from collections.abc import Callable
from pathlib import Path

import torch
import torch_pruning
from harness import Section
from pruning_support.peer import estimate_statistics
from torch import nn
from torch.fx.experimental.optimization import fuse
from torch.nn import functional
from training_support.networks import build
from training_support.workloads import CLASSES, SGD

from width_cases.case import finished_task, pipeline

SHAPE = [3, 24, 24]
BATCH = 48
TRAINER = {"epochs": 1, "optimizer": {"type": "SGD", "params": SGD}}
RATE = {"key": "trainer.optimizer.params.lr", "type": "FLOAT_EXP", "range": [1e-4, 1e-1]}

Samples = tuple[torch.Tensor, torch.Tensor]


def resnet(thousands: int) -> Section:
    """With about so many thousands of parameters."""
    return {"type": "ResNet", "depth": 18, "stages": 3, "base_channel": round(math.sqrt(thousands / 0.68))}


def synthetic(train: int, val: int = 2 * BATCH, test: int = 0, shape: list[int] = SHAPE) -> Section:
    sizes = {"train_size": train, "val_size": val, "test_size": test}
    return {"type": "Synthetic", "common": {"shape": shape, "batch_size": BATCH, **sizes}}


def training(model: Section, dataset: Section) -> Section:
    return {
        "pipe_step": "TrainPipeStep",
        "model": {"model_desc": model},
        "dataset": dataset,
        "trainer": TRAINER,
    }


def trained_models(folder: Path, model: Section) -> Path:
    """A `models_folder` for the step that is timed."""
    return finished_task(folder, pipeline(train=training(model, synthetic(10 * BATCH)))) / "output/train"


def network(model: Section, shape: list[int] = SHAPE) -> nn.Module:
    return build(model, shape).to(memory_format=torch.channels_last)


def samples(count: int, shape: list[int] = SHAPE) -> Samples:
    layout = torch.channels_last if len(shape) == 3 else torch.contiguous_format
    return torch.empty(count, *shape, memory_format=layout).normal_(), torch.randint(CLASSES, (count,))


def sgd(model: nn.Module, lr: float = SGD["lr"]) -> torch.optim.Optimizer:
    return torch.optim.SGD(model.parameters(), **SGD | {"lr": lr}, fused=True)


def train(
    model: nn.Module,
    data: Samples,
    optimizer: torch.optim.Optimizer,
    batch: int = BATCH,
    teacher: nn.Module | None = None,
) -> None:
    model.train()
    for rows in torch.randperm(len(data[1])).split(batch):
        x = data[0][rows]
        logits = model(x)
        loss = functional.cross_entropy(logits, data[1][rows])
        if teacher is not None:
            with torch.no_grad():
                taught = teacher(x).softmax(1)
            loss = loss + functional.cross_entropy(logits, taught)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()


def accuracy(predict: Callable[[torch.Tensor], torch.Tensor], data: Samples) -> float:
    with torch.inference_mode():
        logits = torch.cat([predict(x) for x in data[0].split(BATCH)])
        return float((logits.argmax(1) == data[1]).float().mean())


def folded(model: nn.Module) -> nn.Module:
    return fuse(model.eval())


def pruned(whole: nn.Module, ratio: float, images: torch.Tensor) -> nn.Module:
    """Without that share of each layer's channels, and with batch norm's statistics estimated anew."""
    model = copy.deepcopy(whole).eval()
    importance = torch_pruning.importance.GroupMagnitudeImportance(p=2)
    torch_pruning.pruner.BasePruner(
        model, images[:1], importance=importance, pruning_ratio=ratio, ignored_layers=[model[-1]]
    ).step()
    estimate_statistics(model.to(memory_format=torch.channels_last), images)
    return model
