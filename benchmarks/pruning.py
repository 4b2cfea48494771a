"""Test accuracy lost to pruning on Fashion-MNIST, beside Torch-Pruning, and the speed gained in ONNX Runtime.

Both sides start from the same weights, and vega's trainer fine-tunes both in the same way, distillation
included. Without fine-tuning, Torch-Pruning's model has its batch norm statistics estimated anew.
"""

import argparse
import gzip
import statistics
import time
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from harness import BUILD, FASHION_MNIST, Section, print_header, print_row
from pruning_support import peer
from pruning_support.ours import EVALUATOR, Result, run_step
from pruning_support.workloads import DEVIATION, MEAN, WORKLOADS, Workload
from safetensors.torch import load_file, save_file


class Experiment:
    """One trained model, and what both sides make of it. Whatever is in the folder already is used again."""

    def __init__(self, key: str, seed: int, arguments: argparse.Namespace) -> None:
        self.workload: Workload = WORKLOADS[key]
        self.stem = arguments.folder / f"{key}-{seed}"
        self.seed = seed
        self.data = arguments.data
        self.baseline = Result(self.stem)
        if not (self.baseline.folder / "output.csv").exists():
            self.run("", {"type": "TrainPipeStep"}, self.workload.training(), model=self.first_model())
        # Keeping everything gives the model as a graph.
        self.whole = self.ours(1, 0)

    def first_model(self) -> Section:
        if not self.workload.pretrained:
            return {"model_desc": self.workload.model}
        import timm

        file = self.stem.with_suffix(".safetensors")
        file.parent.mkdir(parents=True, exist_ok=True)
        save_file(timm.create_model(self.workload.pretrained, pretrained=True, in_chans=1).state_dict(), file)
        return {"model_desc": self.workload.model, "pretrained_model_file": str(file), "head": "fc"}

    def task(self, suffix: str) -> Path:
        return self.stem.with_name(self.stem.name + suffix)

    def run(self, suffix: str, pipe_step: Section, training: Section, **more: Section) -> Result:
        step = {"pipe_step": pipe_step, "dataset": self.workload.dataset(str(self.data)), "trainer": training}
        return run_step(self.task(suffix), self.seed, step | {"evaluator": EVALUATOR} | more)

    def finished(self, suffix: str) -> Result | None:
        result = Result(self.task(suffix))
        return result if (result.folder / "output.csv").exists() else None

    def ours(self, keep: float, epochs: int) -> Result:
        suffix = f"-vega-{keep}-{epochs}"
        pipe_step = {"type": "PrunePipeStep", "keep_flops": keep, "models_folder": str(self.baseline.folder)}
        return self.finished(suffix) or self.run(suffix, pipe_step, self.workload.tuning(epochs))

    def theirs(self, keep: float, epochs: int) -> Result:
        suffix = f"-peer-{keep}-{epochs}"
        if result := self.finished(suffix):
            return result
        graph = self.whole.read("desc")
        network = peer.prune(peer.Network(graph, load_file(self.baseline.weights)), keep)
        peer.estimate_statistics(network, self.training_images(1024))
        file = self.task(f"{suffix}.safetensors")
        save_file({name: tensor.contiguous() for name, tensor in network.weights().items()}, file)
        teacher = {"model_desc": graph, "weights": str(self.baseline.weights)}
        training = self.workload.tuning(epochs) | {"teacher": teacher}
        model = {"model_desc": network.describe(), "pretrained_model_file": str(file)}
        return self.run(suffix, {"type": "TrainPipeStep"}, training, model=model)

    def training_images(self, count: int) -> torch.Tensor:
        with gzip.open(self.data / "train-images-idx3-ubyte.gz") as file:
            pixels = np.frombuffer(file.read(16 + count * 28 * 28), np.uint8, offset=16)
        images = (torch.tensor(pixels).reshape(count, 1, 28, 28) / 255 - MEAN) / DEVIATION
        return torch.nn.functional.interpolate(images, self.workload.size, mode="bilinear")


def speedups(whole: Result, others: list[Result], batch_size: int) -> list[float]:
    """How many times as fast as `whole` each exported model is on one thread, timed in turns."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    files = [result.task / "output/model/model.onnx" for result in (whole, *others)]
    sessions = [onnxruntime.InferenceSession(file, options) for file in files]
    (port,) = sessions[0].get_inputs()
    feed = {port.name: np.random.default_rng(0).standard_normal([batch_size, *port.shape[1:]], np.float32)}
    seconds: list[list[float]] = [[] for _ in sessions]
    for _ in range(10):
        for session, times in zip(sessions, seconds, strict=True):
            for _ in range(max(2, 20 // batch_size)):
                start = time.thread_time()
                session.run(None, feed)
                times.append(time.thread_time() - start)
    return [statistics.median(seconds[0]) / statistics.median(times) for times in seconds[1:]]


def row(experiments: list[Experiment], keep: float, epochs: int) -> list[str]:
    figures = []
    for experiment in experiments:
        baseline = experiment.baseline
        sides = [experiment.ours(keep, epochs), experiment.theirs(keep, epochs)]
        kept = [
            100 * side.read("performance")["flops"] / baseline.read("performance")["flops"] for side in sides
        ]
        lost = [baseline.accuracy - side.accuracy for side in sides]
        speed = [*speedups(experiment.whole, sides, 1), *speedups(experiment.whole, sides, 32)]
        figures.append([baseline.accuracy, *kept, *lost, *speed])
    cells = "{:.1f}%|{:.0f}% / {:.0f}%|{:.2f} / {:.2f}|{:.2f} / {:.2f}|{:.2f} / {:.2f}"
    accuracy, kept_text, *rest = cells.format(*np.mean(figures, axis=0)).split("|")
    return [f"{experiments[0].workload.name}, {accuracy}", kept_text, str(epochs), *rest]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help=f"of {', '.join(WORKLOADS)}; by default all")
    parser.add_argument("--data", type=Path, default=FASHION_MNIST, help="all of it")
    parser.add_argument("--folder", type=Path, default=BUILD / "benchmarks/pruning", help="keeps the runs")
    arguments = parser.parse_args()
    if unknown := set(arguments.models) - set(WORKLOADS):
        parser.error(f"there is no model {unknown.pop()}")
    arguments.folder, arguments.data = arguments.folder.resolve(), arguments.data.resolve()
    torch.set_num_threads(1)

    print("Pairs are vega / Torch-Pruning.\n")
    print_header("Model", "Operations kept", "Epochs", "Points lost", "Speed-up, batch 1", "Batch 32")
    for key in arguments.models or WORKLOADS:
        experiments = [Experiment(key, seed, arguments) for seed in range(WORKLOADS[key].seeds)]
        for keep, epochs in WORKLOADS[key].cases:
            print_row(*row(experiments, keep, epochs))


if __name__ == "__main__":
    main()
