"""table_loading_peer.py FILE ENGINE: prints the seconds to make a CSV ready to train on, after imports."""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder, StandardScaler


def encode_file(file: Path, engine: str, target: str) -> tuple[np.ndarray, np.ndarray]:
    """Splits and encodes all rows, and returns the inputs and classes to train on."""
    rows = pd.read_csv(file, engine=engine)
    classes = pd.factorize(rows.pop(target))[0]
    train, test, classes, _ = train_test_split(rows, classes, test_size=0.2, stratify=classes, random_state=0)
    del rows
    numbers = make_pipeline(SimpleImputer(add_indicator=True, copy=False), StandardScaler(copy=False))
    categories = OrdinalEncoder(min_frequency=10, handle_unknown="use_encoded_value", unknown_value=-1)
    encoder = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (categories, make_column_selector(dtype_exclude="number")),
    )
    train = encoder.fit_transform(train).astype(np.float32)
    test = encoder.transform(test).astype(np.float32)
    return train, classes


def main() -> None:
    start = time.perf_counter()
    encode_file(Path(sys.argv[1]), sys.argv[2], "target")
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
