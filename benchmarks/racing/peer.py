"""The peer, as one program: python -m racing.peer JOB SEED FOLDER BEGAN SCALE

Optuna's TPE with successive halving over PyTorch, with a forked process on each core. The splits lie in
FOLDER as finished tensors. It keeps them in memory, uses channels-last and the fused optimizer, and writes no
checkpoint or log. Test scores are worked out after the clock has stopped, and go to FOLDER/peer.json.
"""

import copy
import json
import math
import multiprocessing
import os
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import optuna
import torch
from harness import Section
from optuna.storages.journal import JournalFileBackend
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional

from racing.jobs import BATCH_SIZE, JOBS, LR, SMOOTHING, WEIGHT_DECAY, Job

SCORING_BATCH = {"SimpleCnn": 128, "Mlp": 2048}


@dataclass
class Split:
    inputs: list[torch.Tensor]
    targets: torch.Tensor

    @staticmethod
    def read(file: Path) -> "Split":
        tensors = load_file(file)
        first = tensors["input"]
        # Images are stored channels-last, and stay so.
        inputs = [first.permute(0, 3, 1, 2)] if first.dim() == 4 else [first, tensors["second_input"]]
        return Split(inputs, tensors["target"])


def simple_cnn(blocks: int, channels: int) -> nn.Module:
    def conv(inputs: int, outputs: int) -> nn.Module:
        return nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)

    layers = [conv(1, 32), nn.MaxPool2d(2)]
    for index in range(blocks):
        layers += [conv(channels if index else 32, channels), nn.BatchNorm2d(channels), nn.ReLU(inplace=True)]
    layers += [nn.MaxPool2d(2), conv(channels, 64), nn.Conv2d(64, 64, 7, bias=False)]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(64, 10)).to(memory_format=torch.channels_last)


class Mlp(nn.Module):
    def __init__(self, data: Split, hidden: list[int], dropout: float) -> None:
        super().__init__()
        numbers, categories = data.inputs
        self.embedding = nn.Embedding(int(categories.max()) + 1, 8)
        inputs = numbers.shape[1] + 8 * categories.shape[1]
        self.layers = nn.Sequential()
        for width in hidden:
            self.layers.extend([nn.Linear(inputs, width), nn.ReLU(inplace=True)])
            self.layers.extend([nn.Dropout(dropout)] if dropout else [])
            inputs = width
        self.layers.append(nn.Linear(inputs, 1))

    def forward(self, numbers: torch.Tensor, categories: torch.Tensor) -> torch.Tensor:
        return self.layers(torch.cat([numbers, self.embedding(categories).flatten(1)], 1))


def halved(whole: nn.Sequential, sample: torch.Tensor) -> nn.Module:
    """By Torch-Pruning's group magnitude, at the least ratio that leaves half the operations at most."""
    import torch_pruning  # Only this job pays for the import.

    budget = torch_pruning.utils.count_ops_and_params(whole, sample)[0] / 2
    for percent in range(26, 100, 2):
        model = copy.deepcopy(whole).to(memory_format=torch.contiguous_format)
        importance = torch_pruning.importance.GroupMagnitudeImportance(p=2)
        torch_pruning.pruner.BasePruner(
            model, sample, importance, pruning_ratio=percent / 100, ignored_layers=[model[-1]]
        ).step()
        if torch_pruning.utils.count_ops_and_params(model, sample)[0] <= budget:
            break
    return model.to(memory_format=torch.channels_last)


@dataclass
class Best:
    """A model that led on validation when it was made."""

    seconds: float
    score: float
    sample: Section
    model: nn.Module


class Racer:
    def __init__(self, job: Job, folder: Path, began: float, seconds: float) -> None:
        self.job, self.folder, self.began, self.seconds = job, folder, began, seconds
        self.train, self.val = (Split.read(folder / f"{name}.safetensors") for name in ("train", "val"))
        self.bests: list[Best] = []

    def clock(self) -> float:
        return time.time() - self.began

    def score(self, model: nn.Module, split: Split) -> float:
        model.eval()
        with torch.inference_mode():
            batches = zip(
                *(part.split(SCORING_BATCH[self.job.network]) for part in split.inputs), strict=True
            )
            outputs = torch.cat([model(*batch) for batch in batches])
        if self.job.metric == "accuracy":
            return float((outputs.argmax(1) == split.targets).double().mean())
        return float(1 - functional.mse_loss(outputs, split.targets) / split.targets.var(correction=0))

    def epochs(self, model: nn.Module, sample: Section, count: int, deadline: float) -> Iterator[float]:
        """Trains, and gives the validation score after each epoch that ends in time."""
        optimizer = torch.optim.AdamW(
            model.parameters(), sample[LR], weight_decay=sample[WEIGHT_DECAY], fused=True
        )
        for epoch in range(count):
            model.train()
            batches = torch.randperm(len(self.train.targets)).split(sample[BATCH_SIZE])
            for index, rows in enumerate(batches):
                if self.clock() > deadline:
                    return
                progress = (epoch + index / len(batches)) / count
                optimizer.param_groups[0]["lr"] = sample[LR] * (1 + math.cos(math.pi * progress)) / 2
                optimizer.zero_grad()
                outputs, targets = (
                    model(*(part[rows] for part in self.train.inputs)),
                    self.train.targets[rows],
                )
                if self.job.metric == "accuracy":
                    functional.cross_entropy(outputs, targets, label_smoothing=sample[SMOOTHING]).backward()
                else:
                    functional.mse_loss(outputs, targets).backward()
                optimizer.step()
            score = self.score(model, self.val)
            if score > (self.bests[-1].score if self.bests else -math.inf):
                self.bests.append(Best(self.clock(), score, sample, copy.deepcopy(model)))
            yield score

    def suggest(self, trial: optuna.Trial) -> Section:
        sample: Section = {}
        for key, parameter in self.job.space.items():
            if parameter.type == "CATEGORY":
                # By index, so that TPE can use the order.
                sample[key] = parameter.range[trial.suggest_int(key, 0, len(parameter.range) - 1)]
            elif parameter.type == "INT":
                sample[key] = trial.suggest_int(key, *parameter.range)
            else:
                sample[key] = trial.suggest_float(key, *parameter.range, log=parameter.type == "FLOAT_EXP")
        return sample

    def objective(self, trial: optuna.Trial) -> float:
        sample = self.suggest(trial)
        shape = {key.split(".")[1]: value for key, value in sample.items() if key.startswith("network.")}
        model = Mlp(self.train, **shape) if self.job.network == "Mlp" else simple_cnn(**shape)
        best = -math.inf
        for epoch, score in enumerate(self.epochs(model, sample, self.job.epochs, self.seconds), 1):
            best = max(best, score)
            trial.report(score, epoch)
            if math.isnan(score) or (epoch < self.job.epochs and trial.should_prune()):
                raise optuna.TrialPruned
        return best

    def study(self, seed: int) -> optuna.Study:
        return optuna.create_study(
            study_name="race",
            direction="maximize",
            load_if_exists=True,
            storage=optuna.storages.JournalStorage(JournalFileBackend(str(self.folder / "optuna.log"))),
            sampler=optuna.samplers.TPESampler(seed=seed, constant_liar=True),
            pruner=optuna.pruners.SuccessiveHalvingPruner(min_resource=1, reduction_factor=3),
        )

    def work(self, core: int, seed: int) -> None:
        os.sched_setaffinity(0, [core])
        torch.manual_seed(seed)
        self.study(seed).optimize(self.objective, timeout=self.seconds - self.clock())
        torch.save(self.bests, self.folder / f"bests_{core}.pt")

    def search(self, seed: int) -> int:
        """Returns the epochs that it trained."""
        study = self.study(seed)
        study.enqueue_trial(
            {
                key: parameter.range.index(parameter.usual)
                if parameter.type == "CATEGORY"
                else parameter.usual
                for key, parameter in self.job.space.items()
            }
        )
        cores = sorted(os.sched_getaffinity(0))
        fork = multiprocessing.get_context("fork")
        workers = [fork.Process(target=self.work, args=(core, 1000 * seed + core)) for core in cores]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
        found = [
            best
            for core in cores
            for best in torch.load(self.folder / f"bests_{core}.pt", weights_only=False)
        ]
        for best in sorted(found, key=lambda best: best.seconds):
            if not self.bests or best.score > self.bests[-1].score:
                self.bests.append(best)
        return sum(len(trial.intermediate_values) for trial in study.trials)

    def prune_and_train(self) -> None:
        torch.set_num_threads(len(os.sched_getaffinity(0)))
        winner, self.bests = self.bests[-1], []
        model = halved(winner.model, self.train.inputs[0][:1])
        list(self.epochs(model, winner.sample, self.job.final_epochs, math.inf))
        self.bests = self.bests[-1:]
        self.bests[0].seconds = self.clock()


def main() -> None:
    job, seed, folder = JOBS[sys.argv[1]], int(sys.argv[2]), Path(sys.argv[3])
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    racer = Racer(job, folder, float(sys.argv[4]), job.seconds * float(sys.argv[5]))
    epochs = racer.search(seed)
    seconds = racer.seconds
    if job.final_epochs:
        racer.prune_and_train()
        seconds = racer.clock()

    torch.set_num_threads(len(os.sched_getaffinity(0)))
    test = Split.read(folder / "test.safetensors")
    curve: list[Any] = [[best.seconds, best.score, racer.score(best.model, test)] for best in racer.bests]
    result = {"seconds": seconds, "epochs": epochs, "curve": curve, "sample": racer.bests[-1].sample}
    (folder / "peer.json").write_text(json.dumps(result))


if __name__ == "__main__":
    main()
