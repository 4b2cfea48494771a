"""From a dataset's files to the end of a first epoch, with its default transforms and a trifling model."""

import pickle
import struct
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from harness import CORES, Section
from inputs import write_photos, write_rows
from table_loading_peer import encode_file
from torch import nn
from torch.utils.data import DataLoader, Dataset
from torchvision import datasets, transforms
from torchvision.io import ImageReadMode, decode_image
from torchvision.transforms import v2

from width_cases import models
from width_cases.case import Case, Job, pipeline, write_config

BATCH = 64
AFFINE = transforms.RandomAffine(15, (0.1, 0.1), (0.9, 1.1), 0.1)
PAD_AND_CROP = [transforms.RandomCrop(32, 4), transforms.RandomHorizontalFlip()]
RESIZE_AND_CROP = [v2.Resize((256, 256)), v2.RandomCrop(224), v2.RandomHorizontalFlip()]
IMAGENET = [v2.RandomResizedCrop(224), v2.RandomHorizontalFlip(), v2.ColorJitter(0.4, 0.4, 0.4, 0.2)]


def first_epoch(folder: Path, name: str, model: str, peer: Callable[[], object], **keys: object) -> Job:
    dataset: Section = {"type": name, "common": {"batch_size": BATCH, "train_portion": 1, **keys}}
    description = {"type": model} | ({"hidden": [8]} if model == "Mlp" else {})
    return Job(write_config(folder, pipeline(train=models.training(description, dataset))), peer)


def train_on(batches: Iterable[models.Samples], model: nn.Module) -> None:
    optimizer = models.sgd(model)
    for x, y in batches:
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(x), y).backward()
        optimizer.step()


def image_epoch(folder: Path, name: str, channels: int, open_data: Callable[[], Dataset]) -> Job:
    def peer() -> None:
        model = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, 100))
        # The loader's workers need the cores.
        torch.set_num_threads(1)
        train_on(DataLoader(open_data(), BATCH, shuffle=True, num_workers=CORES), model)
        torch.set_num_threads(CORES)

    return first_epoch(folder, name, "LinearClassificationHead", peer, data_path=str(folder / "data"))


def normalized(steps: list[Any]) -> transforms.Compose:
    return transforms.Compose([*steps, transforms.ToTensor(), transforms.Normalize(0.5, 0.25)])


def idx(name: str, reader: type, steps: list[Any], folder: Path, size: int) -> Job:
    rng = np.random.default_rng(0)
    raw = folder / "data" / reader.__name__ / "raw"
    raw.mkdir(parents=True, exist_ok=True)
    for prefix, count in (("train", size), ("t10k", BATCH)):
        images = struct.pack(">4I", 0x803, count, 28, 28) + rng.bytes(count * 28 * 28)
        labels = struct.pack(">2I", 0x801, count) + rng.integers(10, size=count, dtype=np.uint8).tobytes()
        (raw / f"{prefix}-images-idx3-ubyte").write_bytes(images)
        (raw / f"{prefix}-labels-idx1-ubyte").write_bytes(labels)
    return image_epoch(folder, name, 1, lambda: reader(folder / "data", transform=normalized(steps)))


def cifar(reader: Any, classes: int, folder: Path, size: int) -> Job:  # noqa: ANN401
    class Generated(reader):
        """Whose files are not the published ones."""

        def _check_integrity(self) -> bool:
            return True

        def _load_meta(self) -> None:
            pass

    rng = np.random.default_rng(0)
    (folder / "data" / reader.base_folder).mkdir(parents=True, exist_ok=True)
    counts = {file: size // len(reader.train_list) for file, _ in reader.train_list}
    for file, count in (counts | {reader.test_list[0][0]: BATCH}).items():
        records = {
            "data": rng.integers(256, size=(count, 3072), dtype=np.uint8),
            "labels" if classes == 10 else "fine_labels": rng.integers(classes, size=count).tolist(),
        }
        (folder / "data" / reader.base_folder / file).write_bytes(pickle.dumps(records, 4))
    open_data = partial(Generated, folder / "data", transform=normalized(PAD_AND_CROP))
    return image_epoch(folder, f"Cifar{classes}", 3, open_data)


def photos(name: str, steps: list[Any], folder: Path, size: int) -> Job:
    write_photos(folder / "data/train", size, 440, 400)
    if name == "Imagenet":
        write_photos(folder / "data/val", 2)
    chain = v2.Compose([*steps, v2.ToDtype(torch.float32, scale=True), v2.Normalize([0.5], [0.25])])
    read = partial(decode_image, mode=ImageReadMode.RGB)
    return image_epoch(
        folder, name, 3, lambda: datasets.ImageFolder(folder / "data/train", chain, loader=read)
    )


def row_epoch(x: torch.Tensor, y: torch.Tensor) -> None:
    model = models.network({"type": "Mlp", "hidden": [8]}, [x.shape[1]])
    models.train(model, (x, y), models.sgd(model), BATCH)


def table(folder: Path, size: int) -> Job:
    write_rows(folder / "rows.csv", size, numbers=9, categories=7)

    def peer() -> None:
        row_epoch(*map(torch.tensor, encode_file(folder / "rows.csv", "pyarrow", "label")))

    return first_epoch(folder, "Table", "Mlp", peer, data_path="./rows.csv", target="label")


def synthetic(folder: Path, size: int) -> Job:
    keys = {"shape": [300], "train_size": size, "val_size": 0, "test_size": 0}
    return first_epoch(folder, "Synthetic", "Mlp", lambda: row_epoch(*models.samples(size, [300])), **keys)


def images(name: str, small: int, prepare: Callable[[Path, int], Job]) -> Case:
    return Case("dataset", name, (small, 10 * small), "images", "torchvision", prepare)


CASES = [
    images("Mnist", 2000, partial(idx, "Mnist", datasets.MNIST, [AFFINE])),
    images(
        "FashionMnist",
        2000,
        partial(idx, "FashionMnist", datasets.FashionMNIST, [AFFINE, transforms.RandomVerticalFlip()]),
    ),
    images("Cifar10", 2000, partial(cifar, datasets.CIFAR10, 10)),
    images("Cifar100", 2000, partial(cifar, datasets.CIFAR100, 100)),
    images("ClassificationDataset", 100, partial(photos, "ClassificationDataset", RESIZE_AND_CROP)),
    images("Imagenet", 100, partial(photos, "Imagenet", IMAGENET)),
    Case("dataset", "Table", (30_000, 300_000), "rows", "pandas, scikit-learn", table),
    Case("dataset", "Synthetic", (20_000, 200_000), "rows", "PyTorch", synthetic),
]
