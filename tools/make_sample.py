"""Remakes data/fashion-mnist from the full set: python tools/make_sample.py FOLDER [OUTPUT]."""

import argparse
import gzip
import math
import struct
from pathlib import Path

RECORDS = {"train": 7000, "t10k": 1500}


def first_records(idx: bytes, count: int) -> bytes:
    """An IDX file of bytes, cut to its first records."""
    dimensions = idx[3]
    start = 4 + 4 * dimensions
    total, *record_shape = struct.unpack(f">{dimensions}I", idx[4:start])
    if total < count:
        raise ValueError(f"{count} records are needed, and the file has {total}")
    return idx[:4] + struct.pack(">I", count) + idx[8 : start + count * math.prod(record_shape)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the four gzipped IDX files of Fashion-MNIST")
    parser.add_argument(
        "output", type=Path, nargs="?", default=Path(__file__).parents[1] / "data/fashion-mnist"
    )
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    for prefix, count in RECORDS.items():
        for name in (f"{prefix}-images-idx3-ubyte.gz", f"{prefix}-labels-idx1-ubyte.gz"):
            sample = first_records(gzip.decompress((arguments.folder / name).read_bytes()), count)
            (arguments.output / name).write_bytes(gzip.compress(sample, mtime=0))


if __name__ == "__main__":
    main()
