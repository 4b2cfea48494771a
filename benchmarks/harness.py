"""What all benchmarks share: where the program is, measuring a whole process, and printing a table."""

import contextlib
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
VEGA = BUILD / "bin/vega"
# A trainer whose epochs only take time.
SLEEPER = BUILD / "lib/sleeper.so"
CORES = len(os.sched_getaffinity(0))
# All of it, where Debian's dataset-fashion-mnist puts it.
FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")
# For a PyTorch peer's environment. Without it, up to half of its training goes into page faults.
TUNED_ALLOCATOR = {
    "GLIBC_TUNABLES": "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=4000000000:glibc.malloc.hugetlb=1"
}

Section = dict[str, Any]


@dataclass(frozen=True)
class Measurement:
    # Since the epoch, as in a journal.
    began: float
    seconds: float
    cpu_seconds: float
    # The peaks of the process and of all below it, added. Shared pages count once for each.
    mib: float
    output: str


def tune_allocator() -> None:
    """For a peer in this very process, which starts anew. The programs that it runs are left as they are."""
    if not TUNED_ALLOCATOR.items() <= os.environ.items():
        os.execve(sys.executable, sys.orig_argv, os.environ | TUNED_ALLOCATOR)
    for name in TUNED_ALLOCATOR:
        del os.environ[name]


def memory(pid: int, field: str) -> float:
    """A field of the process's status, in MiB."""
    found = re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


def peak_memory(pid: int) -> dict[int, float]:
    """The most MiB that a process, and each one below it, has held so far."""
    peaks = {}
    # It may end at any moment.
    with contextlib.suppress(OSError):
        if mib := memory(pid, "VmHWM"):
            peaks[pid] = mib
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                peaks |= peak_memory(int(child))
    return peaks


def start(command: Iterable[object], cores: list[int] | None = None, **options: Any) -> subprocess.Popen[str]:  # noqa: ANN401
    """Pinned to `cores`, if there are any. The options are Popen's."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores or allowed)
    try:
        return subprocess.Popen(list(map(str, command)), text=True, **options)
    finally:
        os.sched_setaffinity(0, allowed)


def watch_memory(pid: int, ended: threading.Event) -> float:
    peaks = peak_memory(pid)
    pause = 0.0005
    while not ended.wait(pause):
        peaks |= peak_memory(pid)
        pause = min(1.1 * pause, 0.05)
    return sum(peaks.values())


def measure(command: Iterable[object], cores: list[int] | None = None, **options: Any) -> Measurement:  # noqa: ANN401
    """Runs a process from its start to its end, and ends the benchmark if it fails."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began, clock = time.time(), time.perf_counter()
        process = start(command, cores, stdout=output, stderr=errors, **options)
        with ThreadPoolExecutor() as pool:
            ended = threading.Event()
            watcher = pool.submit(watch_memory, process.pid, ended)
            try:
                _, status, usage = os.wait4(process.pid, 0)
                seconds = time.perf_counter() - clock
            finally:
                ended.set()
        mib = watcher.result()
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode != 0:
            sys.exit(f"{process.args!r} failed:\n{output.read()[-2000:]}{errors.read()}")
        # The kernel's own figure misses no last moment, but it starts from the parent's peak.
        if usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss:
            mib = max(mib, usage.ru_maxrss / 1024)
        return Measurement(began, seconds, usage.ru_utime + usage.ru_stime, mib, output.read())


def run_pipeline(task: Path, config: Section, *words: object, cores: list[int] | None = None) -> Measurement:
    """Writes the config beside the task's folder, and runs it from there."""
    task.parent.mkdir(parents=True, exist_ok=True)
    file = task.with_name(f"{task.name}.yaml")
    file.write_text(json.dumps(config))
    place = ["-t", task.name, "--set", "general.task.local_base_path=."]
    return measure([VEGA, file.name, *place, *words], cores, cwd=task.parent)


def journal(task: Path) -> list[Section]:
    return [json.loads(line) for line in (task / "journal.jsonl").read_text().splitlines()]


def rounded(figure: float, digits: int = 2) -> str:
    """With at least so many significant digits, and no exponent."""
    places = digits - 1 - int(f"{figure:.{digits - 1}e}".partition("e")[2])
    return f"{figure:,.{max(places, 0)}f}"


def print_row(*cells: object) -> None:
    print("|" + "".join(f" {cell} |" if cell != "" else " |" for cell in cells), flush=True)


def print_header(*titles: str) -> None:
    """Starts a Markdown table."""
    print_row(*titles)
    print("|---" * len(titles) + "|", flush=True)
