"""Times whole epochs of `vega config.yaml` beside PyTorch at its best, in turns on the same cores.

Each side's time is its best of all rounds. vega's includes batching, the optimizer and the checkpoint.
"""

import argparse
import contextlib
import os
import statistics
from dataclasses import dataclass

from training_support.sides import Peer, run_vega
from training_support.workloads import DEFAULT, MAIN, SETS, Workload

MODES = ["tuned", "plain", "compiled"]
# A mode that is this much slower than the best in the first round gets no other.
HOPELESS = 1.25


@dataclass
class Result:
    workload: Workload
    seconds: float
    mib: float
    peer_seconds: dict[str, float]
    peer_mib: float

    @property
    def speed_up(self) -> float:
        return min(self.peer_seconds.values()) / self.seconds

    def row(self) -> str:
        work = self.workload
        per_batch = 1000 if work.work == "search" else 1000 / work.batches
        times = [self.seconds, *(self.peer_seconds.get(mode) for mode in MODES)]
        cells = [work.name, work.work, work.cores]
        cells += [f"{seconds * per_batch:.4g}" if seconds else "" for seconds in times]
        cells += [
            f"**{self.speed_up:.2f}**",
            f"{work.target:g}" + (", missed" if self.speed_up < work.target else ""),
        ]
        return "| " + " | ".join(map(str, [*cells, round(self.mib), round(self.peer_mib)])) + " |"


def measure(workload: Workload, engine: str, modes: list[str], rounds: int) -> Result:
    cores = sorted(os.sched_getaffinity(0))[-workload.cores :]
    runs = [run_vega(workload, engine, cores)]
    trials = runs[0].trials
    with contextlib.closing(Peer(workload, cores)) as peer:
        peer_seconds = {modes[0]: peer.run(modes[0], workload.batches, trials)}
        # Before the other modes, and the compiler above all, add their own.
        peer_mib = peer.mib()
        if peer.parameters != runs[0].parameters:
            raise SystemExit(
                f"{workload.name} has {runs[0].parameters} parameters, but {peer.parameters} in PyTorch"
            )
        peer_seconds |= {mode: peer.run(mode, workload.batches, trials) for mode in modes[1:]}
        hopeful = [mode for mode in modes if peer_seconds[mode] < HOPELESS * min(peer_seconds.values())]
        for _ in range(rounds - 1):
            runs.append(run_vega(workload, engine, cores))
            for mode in hopeful:
                peer_seconds[mode] = min(peer_seconds[mode], peer.run(mode, workload.batches, trials))
    return Result(
        workload, min(run.seconds for run in runs), max(run.mib for run in runs), peer_seconds, peer_mib
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", metavar="SET", help=f"any of {', '.join(SETS)}, or all")
    parser.add_argument("--engine", default="Native", help="vega's engine")
    parser.add_argument("--rounds", type=int, default=2, help="turns for each side")
    parser.add_argument(
        "--no-compile", action="store_true", help="leave out torch.compile, which takes most of the time"
    )
    options = parser.parse_args()
    names = list(SETS) if options.sets == ["all"] else options.sets or DEFAULT
    if unknown := [name for name in names if name not in SETS]:
        parser.error(f"there is no set named {unknown[0]}")

    print("Milliseconds for a batch, or for a whole search; peak memory in MiB.\n")
    print(
        "| Network | Work | Cores | vega | PyTorch tuned | plain | compiled | Speed-up | Target "
        "| vega, MiB | PyTorch, MiB |"
    )
    print("|---" * 11 + "|", flush=True)
    main_speed_ups = []
    seconds = {}
    for workload in (workload for name in names for workload in SETS[name]):
        if workload.cores > len(os.sched_getaffinity(0)):
            continue
        result = measure(workload, options.engine, MODES[:2] if options.no_compile else MODES, options.rounds)
        print(result.row(), flush=True)
        seconds[workload.name] = result.seconds
        if workload.work == "training" and any(workload.name == other.name for other in MAIN):
            main_speed_ups.append(result.speed_up)
    one, two = (seconds.get(workload.name) for workload in SETS["ranks"])
    if one and two:
        print(f"\nTwo ranks train {2 * one / two:.2f} times as many samples a second as one (target 1.8)")
    if len(main_speed_ups) == 2 * len(MAIN):
        mean = statistics.geometric_mean(main_speed_ups)
        networks = ", ".join(other.name for other in MAIN)
        print(f"\nGeometric mean for training {networks}: {mean:.2f} (target 2.5)")


if __name__ == "__main__":
    main()
