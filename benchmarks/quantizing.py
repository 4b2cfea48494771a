"""What int8 costs in test accuracy on Fashion-MNIST, and gains in size and in ONNX Runtime's speed."""

import argparse
from pathlib import Path

import numpy as np
from harness import BUILD, FASHION_MNIST, print_header, print_row
from pruning import speedups
from pruning_support.ours import EVALUATOR, Result, run_step
from pruning_support.workloads import WORKLOADS


def measure(key: str, seed: int, arguments: argparse.Namespace) -> list[float]:
    workload = WORKLOADS[key]
    data = {"dataset": workload.dataset(str(arguments.data.resolve()))}
    trained = Result(arguments.folder.resolve() / f"{key}-{seed}")
    if not (trained.folder / "output.csv").exists():
        model = {"model": {"model_desc": workload.model}, "trainer": workload.training()}
        run_step(trained.task, seed, {"pipe_step": {"type": "TrainPipeStep"}} | data | model)

    def run(name: str, **more: object) -> Result:
        step = {"pipe_step": {"type": name, "models_folder": str(trained.folder)}} | data | more
        return run_step(BUILD / f"benchmarks/quantizing/{key}-{seed}-{name}", seed, step)

    exact, int8 = run("ExportPipeStep"), run("QuantizePipeStep", evaluator=EVALUATOR)
    scores = int8.read("performance")
    return [
        100 * scores["float_test_accuracy"],
        100 * (scores["float_test_accuracy"] - scores["test_accuracy"]),
        scores["float_layers"],
        100 * scores["onnx_bytes"] / scores["float_onnx_bytes"],
        *speedups(exact, [int8], 1),
        *speedups(exact, [int8], 32),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=FASHION_MNIST, help="all of it")
    parser.add_argument(
        "--folder", type=Path, default=BUILD / "benchmarks/pruning", help="keeps the trained models"
    )
    arguments = parser.parse_args()
    print_header("Model", "Points lost", "Layers in float", "Size", "Speed-up, batch 1", "Batch 32")
    for key in ("resnet20", "mobilenet", "mlp"):
        figures = np.mean([measure(key, seed, arguments) for seed in range(WORKLOADS[key].seeds)], axis=0)
        row = "{}, {:.1f}%|{:.2f}|{:.1f}|{:.0f}%|{:.2f}|{:.2f}"
        print_row(*row.format(WORKLOADS[key].name, *figures).split("|"))


if __name__ == "__main__":
    main()
