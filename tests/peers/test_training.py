"""Given the same first weights and batches, vega and PyTorch must reach the same weights and scores."""

import json
import subprocess
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from sklearn import metrics
from torch import nn

PROBE = Path(__file__).parents[2] / "build/tests/bin/training_probe"
EPOCHS = 6
SGD = {"type": "SGD", "params": {"lr": 0.05, "momentum": 0.9}}


class Mlp(nn.Module):
    def __init__(self, weights):
        super().__init__()
        self.hidden = nn.ModuleList([nn.Linear(*weights["hidden.0.weight"].shape[::-1])])
        self.head = nn.Linear(*weights["head.weight"].shape[::-1])
        self.load_state_dict(weights)

    def forward(self, x):
        return self.head(self.hidden[0](x).relu())


def make(module, section, *args):
    params = {
        key: torch.tensor(value) if key.endswith("weight") else value
        for key, value in section.get("params", {}).items()
    }
    return getattr(module, section["type"])(*args, **params)


def split(batches, name):
    count = sum(key.startswith(name) for key in batches) // 2
    return [(batches[f"{name}.{i}.x"], batches[f"{name}.{i}.y"]) for i in range(count)]


def train_peer(model, batches, trainer):
    optimizer = make(torch.optim, trainer["optimizer"], model.parameters())
    schedule = trainer.get("lr_scheduler", {"type": "ConstantLR", "params": {"factor": 1}})
    scheduler = make(torch.optim.lr_scheduler, schedule, optimizer)
    by_epoch = schedule.get("by_epoch", True)
    loss = make(nn, trainer.get("loss", {"type": "CrossEntropyLoss"}))
    for _ in range(EPOCHS):
        for x, y in batches[: trainer.get("max_train_steps")]:
            if isinstance(loss, nn.BCEWithLogitsLoss):
                y = nn.functional.one_hot(y, model.head.out_features).float()
            optimizer.zero_grad()
            loss(model(x), y).backward()
            if "grad_clip" in trainer:
                nn.utils.clip_grad_norm_(model.parameters(), trainer["grad_clip"])
            optimizer.step()
            if not by_epoch:
                scheduler.step()
        if by_epoch:
            scheduler.step()


@pytest.fixture
def compare(tmp_path):
    """Compares the weights after training. Returns our scores, and the peer's outputs and targets."""

    def run(data=None, **settings):
        trainer = {"epochs": EPOCHS, "optimizer": SGD} | settings
        overlay = json.dumps({"trainer": trainer, "dataset": {"common": data or {}}})
        done = subprocess.run([PROBE, overlay, tmp_path], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        batches = load_file(tmp_path / "batches.safetensors")
        first = load_file(tmp_path / "first.safetensors")
        model = Mlp(first)
        train_peer(model, split(batches, "train"), trainer)
        ours = load_file(tmp_path / "last.safetensors")
        for name, expected in model.state_dict().items():
            assert (expected - first[name]).abs().max() > 1e-3
            torch.testing.assert_close(ours[name], expected, rtol=1e-4, atol=1e-5)
        x, y = (torch.cat(parts) for parts in zip(*split(batches, "val"), strict=True))
        return json.loads(done.stdout.splitlines()[-1]), model(x).detach().double(), y

    return run


@pytest.mark.parametrize(
    "name, params",
    [
        ("SGD", {}),
        ("SGD", {"lr": 0.05, "momentum": 0.8, "dampening": 0.3, "weight_decay": 0.01}),
        ("SGD", {"lr": 0.05, "momentum": 0.9, "nesterov": True}),
        ("Adam", {}),
        ("Adam", {"lr": 0.02, "betas": [0.7, 0.8], "eps": 1e-3, "weight_decay": 0.1, "amsgrad": True}),
        ("Adam", {"maximize": True, "weight_decay": 0.1}),
        ("AdamW", {}),
        ("AdamW", {"lr": 0.02, "weight_decay": 0.3}),
        ("Adagrad", {}),
        ("Adagrad", {"lr": 0.1, "lr_decay": 0.05, "initial_accumulator_value": 0.2, "weight_decay": 0.01}),
        ("Adadelta", {}),
        ("Adadelta", {"lr": 0.5, "rho": 0.7, "eps": 1e-4, "weight_decay": 0.01}),
        ("RMSprop", {}),
        ("RMSprop", {"lr": 0.003, "alpha": 0.9, "momentum": 0.7, "centered": True, "weight_decay": 0.01}),
    ],
)
def test_optimizers(compare, name, params):
    compare(optimizer={"type": name, "params": params})


ONE_CYCLE = {"max_lr": 0.05, "epochs": EPOCHS, "steps_per_epoch": 7}


@pytest.mark.parametrize(
    "name, params, by_epoch",
    [
        ("StepLR", {"step_size": 2, "gamma": 0.5}, True),
        ("StepLR", {"step_size": 10}, False),
        ("MultiStepLR", {"milestones": [1, 4, 4], "gamma": 0.3}, True),
        ("ExponentialLR", {"gamma": 0.7}, True),
        ("ConstantLR", {}, True),
        ("CosineAnnealingLR", {"T_max": 4, "eta_min": 0.01}, True),
        ("CosineAnnealingLR", {"T_max": 42}, False),
        ("OneCycleLR", ONE_CYCLE, False),
        ("OneCycleLR", ONE_CYCLE | {"three_phase": True, "anneal_strategy": "linear"}, False),
        ("OneCycleLR", {"max_lr": 0.1, "total_steps": 50, "cycle_momentum": False, "div_factor": 5}, False),
    ],
)
def test_schedules(compare, name, params, by_epoch):
    compare(lr_scheduler={"type": name, "params": params, "by_epoch": by_epoch})


@pytest.mark.parametrize("name", ["SGD", "Adam", "RMSprop"])
def test_one_cycle_moves_each_optimizers_momentum(compare, name):
    params = ONE_CYCLE | {"max_lr": 0.01}
    compare(
        optimizer={"type": name}, lr_scheduler={"type": "OneCycleLR", "params": params, "by_epoch": False}
    )


@pytest.mark.parametrize(
    "task, name, params",
    [
        ("classification", "CrossEntropyLoss", {"weight": [1.0, 3.0, 0.5], "label_smoothing": 0.2}),
        ("classification", "CrossEntropyLoss", {"ignore_index": 1, "label_smoothing": 0.1}),
        ("classification", "CrossEntropyLoss", {"reduction": "sum"}),
        ("classification", "BCEWithLogitsLoss", {"pos_weight": [2.0, 1.0, 3.0], "weight": [1.0, 2.0, 0.5]}),
        ("regression", "MSELoss", {}),
        ("regression", "L1Loss", {}),
        ("regression", "SmoothL1Loss", {"beta": 0.4}),
        ("regression", "HuberLoss", {"delta": 0.4, "reduction": "sum"}),
    ],
)
def test_losses(compare, task, name, params):
    compare(
        {"task": task},
        loss={"type": name, "params": params},
        optimizer={"type": "SGD", "params": {"lr": 0.02}},
    )


@pytest.mark.parametrize("engine", ["Native", "Torch", {"type": "Torch", "as_device": True}])
def test_clipping_and_short_epochs(compare, engine):
    compare(engine=engine, grad_clip=0.6, max_train_steps=3)


@pytest.mark.parametrize("classes", [2, 7])
def test_classification_metrics(compare, classes):
    scores, logits, y = compare(
        {"classes": classes, "val_size": 300},
        optimizer={"type": "Adam"},
        metric=[{"type": "accuracy", "params": {"topk": [1, 2]}}, "auc"],
    )
    chances = logits.softmax(1)
    assert scores["accuracy"] == pytest.approx(metrics.accuracy_score(y, logits.argmax(1)))
    assert scores["accuracy_top2"] == pytest.approx((logits.topk(2).indices == y[:, None]).sum().item() / 300)
    expected = metrics.roc_auc_score(y, chances[:, 1] if classes == 2 else chances, multi_class="ovr")
    assert scores["auc"] == pytest.approx(expected, abs=1e-4)


def test_regression_metrics(compare):
    scores, outputs, y = compare({"task": "regression"}, loss={"type": "MSELoss"}, optimizer={"type": "Adam"})
    assert scores["MSE"] == pytest.approx(metrics.mean_squared_error(y, outputs), rel=1e-4)
    assert scores["r2score"] == pytest.approx(metrics.r2_score(y, outputs), rel=1e-4)
