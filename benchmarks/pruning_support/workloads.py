"""The models that are pruned, and how they are trained and fine-tuned."""

from dataclasses import dataclass

from harness import Section

MEAN, DEVIATION = 0.286, 0.353


@dataclass(frozen=True)
class Workload:
    name: str
    model: Section
    samples: int
    epochs: int
    rate: float
    tuning_rate: float
    optimizer: str = "SGD"
    seeds: int = 1
    size: int = 28
    # A model of timm's to start from.
    pretrained: str = ""
    # Pairs of the share of operations that stays and the epochs of fine-tuning.
    cases: tuple[tuple[float, int], ...] = ((0.5, 0), (0.5, 2), (0.25, 2))

    def dataset(self, folder: str) -> Section:
        resize = [] if self.size == 28 else [{"type": "Resize", "size": self.size}]
        normalize = {"type": "Normalize", "mean": MEAN, "std": DEVIATION}
        transforms = [*resize, "RandomHorizontalFlip", "ToTensor", normalize]
        common = {"data_path": folder, "limit": self.samples, "batch_size": 64, "transforms": transforms}
        return {"type": "FashionMnist", "common": common}

    def trainer(self, epochs: int, rate: float) -> Section:
        more = {"momentum": 0.9, "nesterov": True, "weight_decay": 5e-4} if self.optimizer == "SGD" else {}
        return {"epochs": epochs, "optimizer": {"type": self.optimizer, "params": {"lr": rate} | more}}

    def training(self) -> Section:
        return self.trainer(self.epochs, self.rate) | {"lr_scheduler": {"type": "OneCycleLR"}}

    def tuning(self, epochs: int) -> Section:
        schedule = {"type": "CosineAnnealingLR", "by_epoch": False}
        return self.trainer(epochs, self.tuning_rate) | {"lr_scheduler": schedule}


WORKLOADS = {
    "resnet20": Workload(
        "ResNet-20",
        {"type": "ResNet", "depth": 20, "stages": 3, "base_channel": 16},
        samples=10000,
        epochs=10,
        rate=0.1,
        tuning_rate=0.02,
        seeds=3,
    ),
    "mobilenet": Workload(
        "MobileNetV2",
        {"type": "MobileNetV2", "first_stride": 1},
        samples=5000,
        epochs=8,
        rate=0.05,
        tuning_rate=0.01,
    ),
    "resnet18": Workload(
        "ResNet-18",
        {"type": "torchvision_resnet18"},
        samples=4000,
        epochs=4,
        rate=0.002,
        tuning_rate=0.0004,
        optimizer="AdamW",
        size=48,
        pretrained="resnet18.a1_in1k",
        cases=((0.5, 0), (0.5, 2)),
    ),
    "mlp": Workload(
        "MLP",
        {"type": "Mlp", "hidden": [256, 256]},
        samples=50000,
        epochs=10,
        rate=0.05,
        tuning_rate=0.01,
        seeds=3,
    ),
}
