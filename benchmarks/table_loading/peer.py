"""peer.py FILE ENGINE: makes a CSV ready to train on, and prints the seconds that took after the imports."""

import sys
import time

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder, StandardScaler


def main() -> None:
    start = time.perf_counter()
    rows = pd.read_csv(sys.argv[1], engine=sys.argv[2])
    train, test = train_test_split(rows, test_size=0.2, stratify=rows.pop("target"), random_state=0)
    del rows
    numbers = make_pipeline(SimpleImputer(add_indicator=True, copy=False), StandardScaler(copy=False))
    categories = OrdinalEncoder(min_frequency=10, handle_unknown="use_encoded_value", unknown_value=-1)
    encoder = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (categories, make_column_selector(dtype_exclude="number")),
    )
    train = encoder.fit_transform(train).astype(np.float32)
    test = encoder.transform(test).astype(np.float32)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
