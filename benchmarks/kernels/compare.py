"""Times the Native engine beside tuned PyTorch, in turns, and prints a Markdown table.

A training step here is a forward and a backward pass, without loss or optimizer.
Run it as `./dev bench kernels/compare`.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

PROGRAM = Path(__file__).resolve().parents[2] / "build/bin/kernel_benchmark"
PEER = Path(__file__).with_name("peer.py")
STANDARD = ["resnet20", "resnet18", "simplecnn", "pruned-resnet20", "mobilenetv2", "mlp", "resnet50"]
AVX2_ONLY = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2", "MKL_ENABLE_INSTRUCTIONS": "AVX2"}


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

    peer = [sys.executable, str(PEER), str(options.threads), str(options.seconds)]
    pairs = [f"{title} | PyTorch | Ratio" for title in ("Train, ms", "Infer, ms", "Memory, MiB")]
    print("| Workload | Batch | Training, of peak |", " | ".join(pairs), "|")
    print("|---" * 12 + "|")
    for name in [f"random{seed}" for seed in range(options.random)] if options.random else options.workloads:
        line = subprocess.check_output([PROGRAM, name, *flags])
        ours = json.loads(line)
        theirs = json.loads(subprocess.check_output(peer, input=line))
        cells = [f"{ours[key]:.4g} | {value:.4g} | {value / ours[key]:.2f}" for key, value in theirs.items()]
        share = 3 * ours["ideal"] / ours["train"]
        print(f"| {name} | {ours['batch']} | {share:.0%} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
