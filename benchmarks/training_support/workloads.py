"""What is timed. Both sides build their network from the same description."""

import random
from dataclasses import dataclass, field, replace
from typing import Any

Description = dict[str, Any]

CLASSES = 10
SGD = {"lr": 0.01, "momentum": 0.9, "weight_decay": 5e-4}
SEARCH_TRIALS = 64
SEARCH_EPOCHS = 5


@dataclass(frozen=True)
class Workload:
    name: str
    model: Description
    shape: list[int] = field(default_factory=lambda: [3, 32, 32])
    batch_size: int = 64
    # In one epoch of training, or in one pass of validation.
    batches: int = 16
    cores: int = 1
    # Each has a core and a batch of its own.
    ranks: int = 1
    # "training", "validation" or "search".
    work: str = "training"


def sequence(layers: list[Description]) -> Description:
    names = [f"layer{index}" for index in range(len(layers))]
    return {"modules": names, **dict(zip(names, layers, strict=True))}


def resnet(depth: int, **settings: object) -> Description:
    return {"type": "ResNet", "depth": depth, **settings}


MLP = Workload("MLP 32-64-64-10", {"type": "Mlp", "hidden": [64, 64]}, [32], batches=2048)
SIMPLE_CNN = Workload("SimpleCnn", {"type": "SimpleCnn", "blocks": 2, "channels": 32}, batches=48)
RESNET20 = Workload("ResNet-20", resnet(20, stages=3, base_channel=16), batches=12)
RESNET18 = Workload("ResNet-18", resnet(18), batches=4)
MOBILENET = Workload("MobileNetV2", {"type": "MobileNetV2", "first_stride": 1}, batches=8)
RESNET50 = Workload("ResNet-50, 16 images of 3x224x224", resnet(50, small_input=False), [3, 224, 224], 16, 2)


def random_workload(seed: int) -> Workload:
    """Plain, residual and depthwise layers, at any width, batch size and image size."""
    draw = random.Random(seed)
    shape = [draw.choice([1, 3]), draw.randint(12, 64), draw.randint(12, 64)]
    batch_size = draw.randint(4, 128)
    channels, area = shape[0], float(shape[1] * shape[2])
    layers: list[Description] = []
    operations = 0.0
    for index in range(draw.randint(2, 8)):
        kind = draw.choice(["plain", "plain", "residual", "depthwise"]) if index else "plain"
        width, stride = draw.randint(4, 24 * (index + 2)), draw.choice([1, 1, 2])
        kernel = draw.choice([1, 3, 3, 5] if kind == "plain" else [3, 5])
        conv = {
            "type": "ConvBnRelu",
            "C_out": width,
            "kernel_size": kernel,
            "stride": stride,
            "padding": kernel // 2,
        }
        area /= stride**2
        if kind == "plain":
            layers.append(conv)
            operations += area * channels * width * kernel**2
        elif kind == "residual":
            layers.append({"type": "BasicBlock", "outchannel": width, "stride": stride})
            operations += area * (channels + width) * width * 9
        else:
            layers.append(conv | {"C_out": channels, "groups": channels})
            layers.append(conv | {"kernel_size": 1, "stride": 1, "padding": 0})
            operations += area * channels * (width + kernel**2)
        channels = width
        if area > 64 and draw.random() < 0.25:
            layers.append({"type": "MaxPool2d", "kernel_size": 3, "stride": 2, "padding": 1})
            area /= 4
    layers += [{"type": "AdaptiveAvgPool2d"}, {"type": "Mlp", "hidden": [draw.randint(8, 256)]}]
    batches = min(max(round(3e9 / (operations * batch_size)), 2), 32)
    name = f"random {seed}: {batch_size} of {'x'.join(map(str, shape))}"
    return Workload(name, sequence(layers), shape, batch_size, batches)


SETS: dict[str, list[Workload]] = {
    "mlp": [MLP],
    "simplecnn": [SIMPLE_CNN],
    "resnet20": [RESNET20],
    "resnet18": [RESNET18],
    "mobilenet": [MOBILENET],
    "resnet50": [RESNET50],
    "random": [random_workload(seed) for seed in range(6)],
    "two-cores": [replace(RESNET20, cores=2)],
    "ranks": [replace(RESNET20, name="ResNet-20 on 2 ranks, against DDP with Gloo", cores=2, ranks=2)],
    "validation": [
        replace(workload, work="validation", batches=2 * workload.batches)
        for workload in [SIMPLE_CNN, RESNET20, RESNET18, MOBILENET]
    ],
    "search": [replace(MLP, name=f"all of {SEARCH_TRIALS} MLP trials", work="search", batches=128, cores=2)],
}
