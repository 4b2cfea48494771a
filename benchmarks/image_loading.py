"""Seconds for an epoch of JPEG loading and augmentation, beside torchvision's ImageFolder."""

import argparse
import json
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from harness import BUILD, CORES, measure, print_header, print_row, tune_allocator
from inputs import write_photos
from torch.utils.data import DataLoader
from torchvision import datasets, transforms
from torchvision.io import ImageReadMode, decode_image
from torchvision.transforms import v2

BATCH = 64
ROUNDS = 3

Step = dict[str, Any]

FLIP: Step = {"type": "RandomHorizontalFlip"}
NORMALIZE: Step = {"type": "Normalize", "mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}
CASES: list[list[Step]] = [
    [{"type": "Resize", "size": [256, 256]}, {"type": "RandomCrop", "size": 224}, FLIP],
    [{"type": "RandomResizedCrop", "size": 224}, FLIP],
]


def time_vega(folder: Path, steps: list[Step], cached: bool) -> list[float]:
    chain = [*steps, {"type": "ToTensor"}, NORMALIZE]
    common = {"data_path": str(folder), "transforms": chain, "batch_size": BATCH, "train_portion": 1}
    section = {"type": "ClassificationDataset", "common": {**common, "cached": cached}}
    with tempfile.TemporaryDirectory() as cache:
        run = measure([BUILD / "benchmarks/bin/time_epochs", json.dumps(section), cache, CORES])
        return [float(line) for line in run.output.split()]


def read_as_tensor(path: str) -> torch.Tensor:
    return decode_image(path, ImageReadMode.RGB)


def time_torchvision(folder: Path, steps: list[Step], as_tensors: bool) -> list[float]:
    """With Pillow as is usual, or with torchvision's own decoder and its transforms of byte tensors."""
    library = v2 if as_tensors else transforms
    chain = [
        getattr(library, s["type"])(**{k: v for k, v in s.items() if k != "type"})
        for s in [*steps, NORMALIZE]
    ]
    chain.insert(-1, v2.ToDtype(torch.float32, scale=True) if as_tensors else transforms.ToTensor())
    start = time.perf_counter()
    read = read_as_tensor if as_tensors else datasets.folder.default_loader
    data = datasets.ImageFolder(folder, library.Compose(chain), loader=read)
    loader = DataLoader(data, BATCH, shuffle=True, num_workers=CORES, persistent_workers=True)
    seconds = []
    for _ in range(2):
        for _batch in loader:
            pass
        seconds.append(time.perf_counter() - start)
        start = time.perf_counter()
    return seconds


def best_times(folder: Path, steps: list[Step]) -> dict[str, list[float]]:
    """The loaders take turns, so that other work on the machine hits them alike."""
    rounds = [
        {
            "ImageFolder, Pillow": time_torchvision(folder, steps, as_tensors=False),
            "ImageFolder, decode_image and v2": time_torchvision(folder, steps, as_tensors=True),
            "vega": time_vega(folder, steps, cached=True),
            "vega, cached: false": time_vega(folder, steps, cached=False),
        }
        for _ in range(ROUNDS)
    ]
    return {name: np.min([times[name] for times in rounds], axis=0).tolist() for name in rounds[0]}


def main() -> None:
    tune_allocator()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=2000)
    count = parser.parse_args().images
    print(f"{count} images, {CORES} cores\n")
    print_header("Transforms", "Loader", "First epoch", "Later epoch")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_photos(folder, count)
        for steps in CASES:
            sides = best_times(folder, steps)
            best = np.min([seconds for name, seconds in sides.items() if "ImageFolder" in name], axis=0)
            for name, seconds in sides.items():
                cells = [f"{own:.2f} s ({peer / own:.1f}x)" for own, peer in zip(seconds, best, strict=True)]
                print_row(", ".join(step["type"] for step in steps), name, *cells)


if __name__ == "__main__":
    main()
