"""Times every command, step, dataset, search algorithm and exporter on a small and a large input.

vega is timed as a whole process. A peer runs in this process, with its libraries imported already.
"""

import argparse
import importlib
import multiprocessing
import os
import re
import shutil
import sys
import tempfile
import time
import timeit
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

from harness import VEGA, Measurement, measure, print_header, print_row, rounded, tune_allocator
from width_cases.case import Case, Job

GROUPS = ["commands", "steps", "datasets", "algorithms", "exporters"]
COVERED_KINDS = ["pipe_step", "dataset", "search_algorithm", "exporter"]
LIBRARIES = ["torch", "torchvision", "torch_pruning", "onnxruntime", "optuna", "pandas", "sklearn.compose"]
# Quick work is repeated, and its best time counts.
MOST_REPEATS = 5
ENOUGH_SECONDS = 0.5


def turns() -> Iterator[int]:
    began = time.perf_counter()
    for turn in range(MOST_REPEATS):
        yield turn
        if time.perf_counter() - began > ENOUGH_SECONDS:
            return


def time_vega(job: Job, folder: Path, cores: list[int], launcher: Executor) -> Measurement:
    runs = []
    for _ in turns():
        shutil.rmtree(folder / "tasks", ignore_errors=True)
        job.before()
        runs.append(launcher.submit(measure, [VEGA, *job.words], cores, cwd=folder).result())
    return replace(min(runs, key=lambda run: run.seconds), mib=max(run.mib for run in runs))


def time_peer(job: Job) -> float:
    return min(timeit.timeit(job.peer, number=1) for _ in turns())


def pair(figures: list[float]) -> str:
    return " / ".join(map(rounded, figures))


def time_case(case: Case, scratch: Path, launcher: Executor, options: argparse.Namespace) -> None:
    cores = sorted(os.sched_getaffinity(0))[: 1 if case.on_one_core else None]
    sizes = [size * options.scale for size in case.sizes]
    seconds, mib, peer_seconds = [], [], []
    for size in sizes:
        folder = scratch / re.sub(r"\W+", "-", f"{case.title} {size}").strip("-")
        folder.mkdir(exist_ok=True)
        job = case.prepare(folder, size)
        run = time_vega(job, folder, cores, launcher)
        seconds.append(run.cpu_seconds if options.alone else run.seconds)
        mib.append(run.mib)
        if not options.alone:
            peer_seconds.append(time_peer(job))
        if not options.keep:
            shutil.rmtree(folder)
    speed_ups = [peer / ours for peer, ours in zip(peer_seconds, seconds, strict=False)]
    grows = len(sizes) > 1
    print_row(
        case.title,
        f"{sizes[0]:,} / {sizes[1]:,} {case.unit}" if grows else "",
        pair(seconds),
        case.peer,
        f"**{pair(speed_ups)}**" if speed_ups else "",
        f"{mib[-1]:,.0f}",
        pair([seconds[1] / seconds[0], mib[1] / mib[0]]) if grows else "",
    )


def offered() -> set[tuple[str, str]]:
    """The kind and name of all that needs a row."""
    commands = measure([VEGA, "--help"]).output.partition("SUBCOMMANDS:")[2].partition("\n\n")[0]
    names = {("command", name) for name in re.findall(r"^  ([\w-]+)", commands, re.MULTILINE)}
    for kind in COVERED_KINDS:
        classes = re.findall(r"^  (\w+)", measure([VEGA, "list", kind]).output, re.MULTILINE)
        names |= {(kind, name) for name in classes}
    return names


def print_import_times() -> None:
    seconds = {name: measure([sys.executable, "-c", f"import {name}"]).seconds for name in LIBRARIES}
    times = ", ".join(f"`{name}` {rounded(value)} s" for name, value in seconds.items())
    print(f"\nNot counted above, starting Python and importing: {times}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", choices=GROUPS, help="by default all")
    parser.add_argument("--only", default="", metavar="PATTERN", help="the rows whose names match")
    parser.add_argument("--scale", type=int, default=1, help="makes the inputs so many times as large")
    parser.add_argument("--alone", action="store_true", help="no peers, and vega's processor time")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leaves the inputs and runs there")
    options = parser.parse_args()

    tune_allocator()
    # Forked before the peers' libraries are loaded, since a child's peak memory starts from its parent's.
    launcher = ProcessPoolExecutor(1, multiprocessing.get_context("fork"))
    with launcher, tempfile.TemporaryDirectory() as temporary:
        uncovered = launcher.submit(offered).result()
        # Before any wheel, which would load the system's older libstdc++.
        importlib.import_module("torch")
        scratch = (options.keep or Path(temporary)).resolve()
        scratch.mkdir(exist_ok=True)
        print_header(
            "Work", "Small / large", "Seconds", "Peer", "Speed-up", "Peak MiB", "Growth: time / memory"
        )
        for group in options.groups or GROUPS:
            for case in importlib.import_module(f"width_cases.{group}").CASES:
                uncovered -= {(case.kind, case.name), *case.also}
                if re.search(options.only, case.title):
                    time_case(case, scratch, launcher, options)
    if not options.alone and not options.only:
        print_import_times()
    if uncovered and not options.groups:
        sys.exit(f"no row covers {', '.join(map(' '.join, sorted(uncovered)))}")


if __name__ == "__main__":
    main()
