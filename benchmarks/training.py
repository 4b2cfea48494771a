"""Times whole epochs of `vega config.yaml` beside PyTorch at its best, in turns on the same cores.

Each side's time is its best of all rounds. vega's includes batching, the optimizer and the checkpoint.
"""

import argparse
import contextlib
import os
import statistics
from dataclasses import dataclass

from harness import CORES, TUNED_ALLOCATOR, print_header, print_row, rounded
from training_support.sides import Peer, run_vega
from training_support.workloads import SETS, Workload

# A mode that is this much slower than the best in the first round gets no other.
HOPELESS = 1.25


@dataclass
class Result:
    seconds: float
    mib: float
    peer_mode: str
    peer_seconds: float
    peer_mib: float

    @property
    def speed_up(self) -> float:
        return self.peer_seconds / self.seconds


def pinned_cores(workload: Workload) -> list[int]:
    return sorted(os.sched_getaffinity(0))[-workload.cores :]


def compare(workload: Workload, options: argparse.Namespace) -> Result:
    compiles = options.compile in ("all", workload.work)
    modes = ["tuned", "plain", "compiled"] if compiles else ["tuned", "plain"]
    cores = pinned_cores(workload)
    runs = [run_vega(workload, options.engine, cores)]
    trials = runs[0].trials
    with contextlib.closing(Peer(workload, cores, TUNED_ALLOCATOR)) as peer:
        seconds = {modes[0]: peer.run(modes[0], workload.batches, trials)}
        # Before the other modes, and the compiler above all, add their own.
        peer_mib = peer.mib()
        if peer.parameters != runs[0].parameters:
            raise SystemExit(
                f"{workload.name} has {runs[0].parameters} parameters, but {peer.parameters} in PyTorch"
            )
        seconds |= {mode: peer.run(mode, workload.batches, trials) for mode in modes[1:]}
        hopeful = [mode for mode in modes if seconds[mode] < HOPELESS * min(seconds.values())]
        for _ in range(options.rounds - 1):
            runs.append(run_vega(workload, options.engine, cores))
            for mode in hopeful:
                seconds[mode] = min(seconds[mode], peer.run(mode, workload.batches, trials))
    best = min(seconds, key=seconds.__getitem__)
    return Result(
        min(run.seconds for run in runs), max(run.mib for run in runs), best, seconds[best], peer_mib
    )


def mib_with_usual_allocator(workload: Workload) -> float:
    """The peer's, after two batches."""
    with contextlib.closing(Peer(workload, pinned_cores(workload), {})) as peer:
        peer.run("tuned", 1, [])
        return peer.mib()


def print_result(workload: Workload, result: Result) -> None:
    per_batch = 1000 if workload.work == "search" else 1000 / workload.batches
    print_row(
        f"{workload.work}: {workload.name}",
        workload.cores,
        rounded(result.seconds * per_batch, 3),
        f"{rounded(result.peer_seconds * per_batch, 3)}, {result.peer_mode}",
        f"**{rounded(result.speed_up)}**",
        f"{result.mib:,.0f}",
        f"{min(result.peer_mib, mib_with_usual_allocator(workload)):,.0f}",
    )


def print_spread(speed_ups: list[float]) -> None:
    least, median, most = (rounded(pick(speed_ups)) for pick in (min, statistics.median, max))
    name = f"training: {len(speed_ups)} random nets, batch and image sizes"
    print_row(name, 1, "", "", f"**{least}** to {most}, median {median}", "", "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", choices=list(SETS), help="by default all")
    parser.add_argument("--engine", default="Native", help="vega's engine")
    parser.add_argument("--rounds", type=int, default=2, help="turns for each side")
    parser.add_argument(
        "--compile",
        choices=["all", "validation", "none"],
        default="validation",
        help="where to try torch.compile, which takes long",
    )
    options = parser.parse_args()

    print_header("Work", "Cores", "vega", "PyTorch, best mode", "Speed-up", "Peak MiB, vega", "PyTorch")
    for name in options.sets or SETS:
        workloads = [workload for workload in SETS[name] if workload.cores <= CORES]
        if name == "random":
            print_spread([compare(workload, options).speed_up for workload in workloads])
            continue
        for workload in workloads:
            print_result(workload, compare(workload, options))


if __name__ == "__main__":
    main()
