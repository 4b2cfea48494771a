"""Times the Native engine beside tuned PyTorch (channels-last, in-place activations), workload by workload.

Both sides do a forward and a backward pass, without loss or optimizer. For inference PyTorch gets its batch
norms folded into the convolutions. Run it as `./dev bench kernels/compare`.
"""

import argparse
import json
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

PROGRAM = Path(__file__).resolve().parents[2] / "build/bin/kernel_benchmark"
STANDARD = ["resnet20", "resnet18", "simplecnn", "pruned-resnet20", "mobilenetv2", "mlp", "resnet50"]
AVX2_ONLY = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2", "MKL_ENABLE_INSTRUCTIONS": "AVX2"}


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


def build_network(nodes: list[dict[str, Any]]) -> Any:
    """A module whose forward is straight-line code, as a person would write it."""
    import torch
    from torch import nn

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
    import torch
    from torch.fx.experimental.optimization import fuse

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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=STANDARD, help="standard ones, or random<seed>")
    parser.add_argument("--random", type=int, metavar="N", help="run N randomly drawn networks instead")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=2, help="how long to repeat each measurement")
    parser.add_argument("--avx2", action="store_true", help="leave AVX-512 unused on both sides")
    options = parser.parse_args()
    flags = ["--json", f"--threads={options.threads}", f"--seconds={options.seconds}"]
    if options.avx2:
        os.environ.update(AVX2_ONLY)
        flags.append("--avx2")

    print(
        "| Workload | Batch | Train, ms | PyTorch | Speed-up | Of peak | Infer, ms | PyTorch | Speed-up | MiB |"
    )
    print("|---" * 10 + "|")
    for name in [f"random{seed}" for seed in range(options.random)] if options.random else options.workloads:
        ours = json.loads(subprocess.run([PROGRAM, name, *flags], check=True, stdout=subprocess.PIPE).stdout)
        train, infer = time_pytorch(ours, options.threads, options.seconds)
        print(
            f"| {name} | {ours['batch']} | {ours['train']:.4g} | {train:.4g} | {train / ours['train']:.2f} "
            f"| {3 * ours['ideal'] / ours['train']:.0%} | {ours['infer']:.4g} | {infer:.4g} "
            f"| {infer / ours['infer']:.2f} | {ours['mib']} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
