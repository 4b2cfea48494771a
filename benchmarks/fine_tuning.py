"""Test accuracy after 3 minutes on 1,000 image files: vega init with and without weights, and timm."""

import argparse
import gzip
import json
import tempfile
import time
from pathlib import Path

import numpy as np
import timm
import torch
from harness import ROOT, VEGA, measure, print_header, print_row, tune_allocator
from huggingface_hub import hf_hub_download
from PIL import Image
from torch.utils.data import DataLoader
from torchvision import datasets, transforms

MODEL = "timm/resnet18.a1_in1k"
SECONDS = 180


def write_images(folder: Path) -> None:
    """1,000 training and 1,500 test images of the Fashion-MNIST sample."""
    for split, prefix, count in (("train", "train", 1000), ("test", "t10k", 1500)):
        stem = ROOT / "data/fashion-mnist" / prefix
        pixels = gzip.decompress(Path(f"{stem}-images-idx3-ubyte.gz").read_bytes())[16:]
        labels = gzip.decompress(Path(f"{stem}-labels-idx1-ubyte.gz").read_bytes())[8:]
        images = np.frombuffer(pixels, np.uint8).reshape(-1, 28, 28)
        for index, label in enumerate(labels[:count]):
            (folder / split / str(label)).mkdir(parents=True, exist_ok=True)
            Image.fromarray(images[index]).save(folder / split / str(label) / f"{index}.png")


def run_vega(data: Path, *options: str) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        config = Path(scratch) / "config.yaml"
        config.write_text(measure([VEGA, "init", data, *options]).output)
        limit = f"general.time_limit={SECONDS}s"
        measure([VEGA, config, "--set", limit], cwd=scratch)
        (scores,) = Path(scratch).glob("tasks/*/output/train/performance_0.json")
        return float(json.loads(scores.read_text())["test_accuracy"])


def run_timm(data: Path) -> float:
    """All layers, the model's own preprocessing, AdamW, and a cosine that ends with the time."""
    start = time.perf_counter()
    torch.manual_seed(0)
    classes = len(datasets.ImageFolder(data / "train").classes)
    model = timm.create_model(f"hf_hub:{MODEL}", pretrained=True, num_classes=classes)
    model = model.to(memory_format=torch.channels_last)
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    training = datasets.ImageFolder(
        data / "train", transforms.Compose([transforms.RandomHorizontalFlip(), prepare])
    )
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    progress = 0.0
    while progress < 1:
        for images, labels in DataLoader(training, 32, shuffle=True, drop_last=True):
            progress = (time.perf_counter() - start) / SECONDS
            if progress >= 1:
                break
            optimizer.param_groups[0]["lr"] = 1e-3 * (1 + np.cos(np.pi * progress)) / 2
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(
                model(images.to(memory_format=torch.channels_last)), labels
            ).backward()
            optimizer.step()
    model.eval()
    test = datasets.ImageFolder(data / "test", prepare)
    with torch.inference_mode():
        return sum(
            int((model(images).argmax(1) == labels).sum()) for images, labels in DataLoader(test, 64)
        ) / len(test)


def main() -> None:
    tune_allocator()
    weights = hf_hub_download(MODEL, "model.safetensors")
    hf_hub_download(MODEL, "config.json")
    sides = {
        "weights": lambda data: run_vega(data, "--weights", weights),
        "scratch": run_vega,
        "timm": run_timm,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="your own folder, with train/ and test/")
    parser.add_argument("--sides", nargs="+", choices=list(sides), default=list(sides))
    arguments = parser.parse_args()
    print_header("Side", "Test accuracy", "Seconds, with the test")
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.data is None:
            write_images(Path(scratch))
        for name in arguments.sides:
            start = time.perf_counter()
            accuracy = sides[name]((arguments.data or Path(scratch)).resolve())
            print_row(name, f"{accuracy:.1%}", f"{time.perf_counter() - start:.0f}")


if __name__ == "__main__":
    main()
