"""Trained weights from a file to each format. Both sides load ONNX and TorchScript again, and run them."""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import onnxruntime
import torch
from harness import Section
from safetensors.torch import load_file, save_file
from torch import nn

from width_cases import models
from width_cases.case import Case, Job, pipeline, write_config

EXAMPLE = torch.randn(3, *models.SHAPE)

# The exporter that is deprecated is much the quicker.
warnings.simplefilter("ignore", DeprecationWarning)


def write_onnx(model: nn.Module, file: Path) -> None:
    torch.onnx.export(
        model, (EXAMPLE,), file, dynamo=False, input_names=["input"], dynamic_axes={"input": {0: "batch"}}
    )
    onnxruntime.InferenceSession(file).run(None, {"input": EXAMPLE.numpy()})


def write_torchscript(model: nn.Module, file: Path) -> None:
    torch.jit.freeze(torch.jit.trace(model, EXAMPLE, check_trace=False)).save(file)
    torch.jit.load(file)(EXAMPLE)


def write_pth(model: nn.Module, file: Path) -> None:
    """A step that writes a .pth file also scores its model, and ends with a bundle."""
    models.accuracy(model, models.samples(models.BATCH))
    torch.save(model.state_dict(), file)
    write_onnx(model, file.with_suffix(".onnx"))


def export(step: Section, write: Callable[[nn.Module, Path], None], folder: Path, thousands: int) -> Job:
    description = models.resnet(thousands)
    model = models.build(description, models.SHAPE).eval()
    save_file(model.state_dict(), folder / "peer.safetensors")

    def peer() -> None:
        model.load_state_dict(load_file(folder / "peer.safetensors"))
        write(model, folder / "peer.model")

    pipe_step = step["pipe_step"] | {"models_folder": str(models.trained_models(folder, description))}
    dataset = models.synthetic(models.BATCH, val=models.BATCH)
    return Job(
        write_config(folder, pipeline(export=step | {"pipe_step": pipe_step, "dataset": dataset})), peer
    )


def exporter(name: str, write: Callable[[nn.Module, Path], None], **step: Section) -> Case:
    also = (("pipe_step", step["pipe_step"]["type"]),)
    return Case(
        "exporter", name, (500, 5000), "k weights", "PyTorch", partial(export, step, write), also=also
    )


CASES = [
    exporter("Onnx", write_onnx, pipe_step={"type": "ExportPipeStep", "formats": ["onnx"]}),
    exporter(
        "TorchScript", write_torchscript, pipe_step={"type": "ExportPipeStep", "formats": ["torchscript"]}
    ),
    exporter("Pth", write_pth, pipe_step={"type": "TrainPipeStep"}, trainer={"epochs": 0}),
]
