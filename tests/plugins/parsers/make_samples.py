"""Writes the small files in samples/ that come from PyTorch and NumPy. They also seed the fuzzer."""

import pickle
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file

SAMPLES = Path(__file__).parent / "samples"

numbers = torch.arange(6.0).reshape(2, 3)
state = {
    "transposed": torch.nn.Parameter(numbers.t()),
    "row": numbers[1],
    "half": torch.tensor([-1.5, 2**-24, 65504], dtype=torch.float16),
    "brain": torch.tensor([-1.5, 2.0**100], dtype=torch.bfloat16),
    "double": torch.tensor(0.25, dtype=torch.float64),
    "count": torch.tensor([-7], dtype=torch.int32),
}
torch.save(state, SAMPLES / "zipped.pth")
torch.save({"epoch": 3, "model": state}, SAMPLES / "legacy.pth", _use_new_zipfile_serialization=False)
save_file(
    {name: tensor.detach().contiguous().clone() for name, tensor in state.items()},
    SAMPLES / "mixed.safetensors",
)

image = (np.arange(3072) % 251).astype(np.uint8)[None]
for protocol, labels in ((2, [7]), (4, [np.int64(7)]), (5, np.array([7]))):
    batch = {b"data": image, b"labels": labels, b"fine_labels": labels}
    (SAMPLES / f"protocol_{protocol}.cifar").write_bytes(pickle.dumps(batch, protocol))
(SAMPLES / "images.idx").write_bytes(bytes([0, 0, 8, 3, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 2, 1, 2, 3, 4]))
