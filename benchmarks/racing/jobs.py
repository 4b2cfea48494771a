"""What both sides are asked to do, in the words of a vega config."""

from dataclasses import dataclass
from typing import Any

LR = "trainer.optimizer.params.lr"
WEIGHT_DECAY = "trainer.optimizer.params.weight_decay"
SMOOTHING = "trainer.loss.params.label_smoothing"
BATCH_SIZE = "dataset.batch_size"


@dataclass(frozen=True)
class Hyperparameter:
    type: str
    range: list[Any]
    # What a user would write without a search. Both sides try these first.
    usual: Any


@dataclass(frozen=True, eq=False)
class Job:
    title: str
    network: str
    metric: str
    space: dict[str, Hyperparameter]
    # Of a trial that runs to the end, with AdamW and a cosine schedule.
    epochs: int
    # When the peer's search ends, counted from the start of its process.
    seconds: float
    # With any, the winner is pruned to half its multiply-accumulates and then trained for so many.
    final_epochs: int = 0


CNN_SPACE = {
    "network.blocks": Hyperparameter("INT", [1, 4], 2),
    "network.channels": Hyperparameter("CATEGORY", [16, 32, 48, 64], 32),
    BATCH_SIZE: Hyperparameter("CATEGORY", [32, 64, 128], 64),
    LR: Hyperparameter("FLOAT_EXP", [1e-4, 3e-2], 1e-3),
    WEIGHT_DECAY: Hyperparameter("FLOAT_EXP", [1e-4, 0.3], 1e-2),
    SMOOTHING: Hyperparameter("FLOAT", [0.0, 0.2], 0.0),
}
HIDDEN = [[width] * depth for width in (32, 64, 128, 256) for depth in (1, 2, 3)]
MLP_SPACE = {
    "network.hidden": Hyperparameter("CATEGORY", HIDDEN, [128, 128]),
    "network.dropout": Hyperparameter("CATEGORY", [0.0, 0.1, 0.3], 0.0),
    BATCH_SIZE: Hyperparameter("CATEGORY", [128, 256, 512], 256),
    LR: Hyperparameter("FLOAT_EXP", [1e-4, 3e-2], 1e-3),
    WEIGHT_DECAY: Hyperparameter("FLOAT_EXP", [1e-4, 0.3], 1e-2),
}

JOBS = {
    "cnn": Job("A CNN on Fashion-MNIST", "SimpleCnn", "accuracy", CNN_SPACE, epochs=9, seconds=60),
    "table": Job("An MLP on the diamonds table", "Mlp", "r2", MLP_SPACE, epochs=27, seconds=24),
    "pipeline": Job(
        "Search, prune to half, train",
        "SimpleCnn",
        "accuracy",
        CNN_SPACE,
        epochs=9,
        seconds=48,
        final_epochs=6,
    ),
}
