"""CPU microseconds for each training sample on one thread, beside torchvision on Pillow images."""

import json
import tempfile
import time

import numpy as np
import torch
from harness import BUILD, ROOT, Section, measure, print_header, print_row
from PIL import Image
from torchvision import transforms

PEER_SAMPLES = 500

NORMALIZE: list[Section] = [{"type": "ToTensor"}, {"type": "Normalize", "mean": [0.5], "std": [0.25]}]
AFFINE = {"type": "RandomAffine", "degrees": 15, "translate": [0.1, 0.1], "scale": [0.9, 1.1], "shear": 0.1}
CROP = {"type": "RandomCrop", "size": 32, "padding": 4}
JITTER = {"type": "ColorJitter", "brightness": 0.4, "contrast": 0.4, "saturation": 0.4, "hue": 0.2}
# The shape of an image, the number of images, and what comes before ToTensor and Normalize.
CASES: list[tuple[list[int], int, list[Section]]] = [
    ([1, 28, 28], 60000, []),
    ([1, 28, 28], 60000, [AFFINE, {"type": "RandomVerticalFlip"}]),
    ([3, 32, 32], 50000, []),
    ([3, 32, 32], 50000, [CROP, {"type": "RandomHorizontalFlip"}]),
    ([3, 32, 32], 5000, [{"type": "RandomResizedCrop", "size": 32}]),
    ([3, 32, 32], 5000, [JITTER]),
    ([3, 256, 256], 200, [{"type": "RandomResizedCrop", "size": 224}, {"type": "RandomHorizontalFlip"}]),
]


def time_vega(section: Section, cache: str) -> tuple[float, float]:
    opening, sample = measure(
        [BUILD / "benchmarks/bin/time_input", json.dumps(section), cache]
    ).output.split()
    return float(opening), float(sample)


def time_torchvision(shape: list[int], steps: list[Section]) -> float:
    compose = transforms.Compose(
        [getattr(transforms, s["type"])(**{k: v for k, v in s.items() if k != "type"}) for s in steps]
    )
    pixels = np.random.default_rng(0).integers(0, 256, (*shape[1:], shape[0]), dtype=np.uint8).squeeze()
    best = float("inf")
    for _ in range(3):
        start = time.thread_time()
        for _ in range(PEER_SAMPLES):
            compose(Image.fromarray(pixels))
        best = min(best, time.thread_time() - start)
    return best / PEER_SAMPLES * 1e6


def main() -> None:
    torch.set_num_threads(1)
    print_header("Sample", "Before ToTensor and Normalize", "vega", "torchvision")
    with tempfile.TemporaryDirectory() as cache:
        for shape, count, steps in CASES:
            common = {"shape": shape, "dtype": "uint8", "train_size": count, "transforms": steps + NORMALIZE}
            ours = time_vega({"type": "Synthetic", "common": common}, cache)[1]
            theirs = time_torchvision(shape, steps + NORMALIZE)
            names = ", ".join(step["type"] for step in steps) or "nothing"
            print_row("x".join(map(str, shape)), names, f"{ours:.2f}", f"{theirs:.0f}")
        rows = time_vega({"type": "Synthetic", "common": {"train_size": 50000}}, cache)[1]
        print_row("32 floats", "no transforms", f"{rows:.3f}", "")
        sample = {"type": "FashionMnist", "common": {"data_path": str(ROOT / "data/fashion-mnist")}}
        print(f"\nChecking and opening the cached sample: {time_vega(sample, cache)[0]:.0f} microseconds")


if __name__ == "__main__":
    main()
