"""Times tuned PyTorch on the workload that `kernel_benchmark --json` prints: `peer.py THREADS SECONDS`.

The network is channels-last, adds and applies ReLU in place, and for inference has its batch norms folded.
"""

import json
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.fx.experimental.optimization import fuse


def milliseconds(seconds: float, work: Callable[[], object]) -> float:
    """The first quartile after warming up, as the native program takes it."""
    work()
    times: list[float] = []
    end = time.perf_counter() + seconds
    while time.perf_counter() < end or len(times) < 2:
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    return sorted(times)[len(times) // 4]


def build_network(nodes: list[dict[str, Any]]) -> nn.Module:
    """A module whose forward is straight-line code, as a person would write it."""
    activations = {0: nn.ReLU, 1: nn.ReLU6, 3: nn.Hardswish, 4: nn.Hardsigmoid}
    layers: dict[str, Callable[..., nn.Module]] = {
        "conv": lambda i, o, kernel, stride, pad, groups, bias: nn.Conv2d(
            i, o, kernel, stride, pad, 1, groups, bias
        ),
        "linear": nn.Linear,
        "norm": lambda i, o: nn.BatchNorm2d(o),
        "activation": lambda i, o, kind: activations[kind](inplace=kind == 0),
        "dropout": lambda i, o, probability: nn.Dropout(probability),
        "max": lambda i, o, *window: nn.MaxPool2d(*window),
        "average": lambda i, o, *window: nn.AvgPool2d(*window),
        "global": lambda i, o: nn.AdaptiveAvgPool2d(1),
        "flatten": lambda i, o: nn.Flatten(),
    }
    graph = torch.fx.Graph()
    modules = {}
    values = [graph.placeholder("x")]
    for index, node in enumerate(nodes[1:], 1):
        kind, *settings = node["op"]
        inputs = tuple(values[source] for source in node["inputs"])
        if kind in ("add", "mul"):
            values.append(graph.call_method("add_" if kind == "add" else "mul", inputs))
        else:
            modules[f"n{index}"] = layers[kind](
                nodes[node["inputs"][0]]["shape"][0], node["shape"][0], *settings
            )
            values.append(graph.call_module(f"n{index}", inputs))
    graph.output(values[-1])
    return torch.fx.GraphModule(modules, graph)


def time_pytorch(workload: dict[str, Any], threads: int, seconds: float) -> tuple[float, float]:
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    network = build_network(workload["nodes"]).to(memory_format=torch.channels_last)
    batch = torch.randn(workload["batch"], *workload["nodes"][0]["shape"])
    if batch.dim() == 4:
        batch = batch.contiguous(memory_format=torch.channels_last)

    def train() -> None:
        network.zero_grad()
        output = network(batch)
        output.backward(output.detach())

    training = milliseconds(seconds, train)
    folded: Any = fuse(network.eval())
    folded.to(memory_format=torch.channels_last)
    with torch.inference_mode():
        return training, milliseconds(seconds / 2, lambda: folded(batch))


def main() -> None:
    train, infer = time_pytorch(json.load(sys.stdin), int(sys.argv[1]), float(sys.argv[2]))
    kibibytes = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    print(json.dumps({"train": train, "infer": infer, "mib": kibibytes // 1024}))


if __name__ == "__main__":
    main()
