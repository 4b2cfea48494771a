"""Generated files that several benchmarks read."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from PIL import Image
from pyarrow import csv
from sklearn.datasets import load_sample_images


def write_rows(file: Path, count: int, numbers: int = 20, categories: int = 3) -> None:
    """Columns of numbers and of words, and a `label` with three classes."""
    rng = np.random.default_rng(count)
    values = rng.standard_normal((numbers, count)).round(4)
    words = pa.array([f"word{i}" for i in range(30)])
    columns = {f"x{i}": column for i, column in enumerate(values)}
    columns |= {f"c{i}": words.take(rng.integers(len(words), size=count)) for i in range(categories)}
    columns["label"] = pa.array(["red", "green", "blue"]).take(values[:3].argmax(axis=0))
    csv.write_csv(pa.table(columns), file, csv.WriteOptions(quoting_style="none"))


def write_photos(folder: Path, count: int, width: int = 500, height: int = 375) -> None:
    """Parts of scikit-learn's two photos, a class for each, by default in ImageNet's usual size."""
    rng = np.random.default_rng(0)
    for label, photo in enumerate(load_sample_images().images):
        (folder / str(label)).mkdir(parents=True, exist_ok=True)
        for index in range(count // 2):
            top, left = rng.integers(photo.shape[0] - height), rng.integers(photo.shape[1] - width)
            part = Image.fromarray(photo[top : top + height, left : left + width])
            part.save(folder / str(label) / f"{index}.jpg", quality=90)
