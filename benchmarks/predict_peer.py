"""What a Python user would write to predict from a table's bundle: pyarrow, NumPy and ONNX Runtime.

usage: predict_peer.py BUNDLE INPUT.csv OUTPUT.csv
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

BATCH_SIZE = 8192


def encode(rows: pa.RecordBatch, columns: list[dict[str, Any]]) -> dict[str, Any]:
    numbers, categories, first_code = [], [], 0
    for column in columns:
        cells = rows[column["name"]]
        if column["kind"] == "number":
            scores = (cells.to_numpy() - column["center"]) / column["spread"]
            numbers.append(2 * np.arcsinh(scores.astype(np.float32)))
        else:
            codes = pc.index_in(cells, pa.array(column["categories"])).fill_null(-1).to_numpy()
            categories.append(codes.astype(np.int64) + first_code + 1)
            first_code += len(column["categories"]) + 1
    return {"numbers": np.stack(numbers, axis=1), "categories": np.stack(categories, axis=1)}


def main(bundle: Path, source: Path, target: Path) -> None:
    columns = json.loads((bundle / "preprocessing.json").read_text())["reader"]["encoding"]["columns"]
    labels = json.loads((bundle / "labels.json").read_text())["labels"]
    session = onnxruntime.InferenceSession(bundle / "model.onnx")
    parts = []
    for rows in csv.read_csv(source).to_batches(BATCH_SIZE):
        logits = session.run(None, encode(rows, columns))[0].T.copy()
        odds = np.exp(logits - logits.max(axis=0))
        predictions = pa.array(labels).take(logits.argmax(axis=0))
        names = ["prediction", *(f"probability_{label}" for label in labels)]
        parts.append(pa.record_batch([predictions, *(odds / odds.sum(axis=0))], names))
    csv.write_csv(pa.Table.from_batches(parts), target)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
