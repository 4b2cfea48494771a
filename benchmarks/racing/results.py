"""What the runs of a job come to: a row of the table, and a panel of the picture."""

import json
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import matplotlib.pyplot as plt
from harness import print_header, print_row

from racing.jobs import Job

COLORS = {"vega": "#0072b2", "peer": "#d55e00"}


@dataclass(frozen=True)
class Point:
    """A model, and how long after the start of its process it was there."""

    seconds: float
    val: float
    test: float


@dataclass(frozen=True)
class Heat:
    """One seed."""

    peer_seconds: float
    # Each model that led on validation.
    peer: list[Point]
    # A whole run for each share of the peer's time.
    ours: dict[float, Point]

    @staticmethod
    def read(file: Path) -> "Heat":
        kept = json.loads(file.read_text())
        runs = {float(share): Point(**point) for share, point in kept["ours"].items()}
        return Heat(kept["peer_seconds"], [Point(**point) for point in kept["peer"]], runs)

    def peer_at(self, seconds: float) -> float | None:
        return next((point.test for point in reversed(self.peer) if point.seconds <= seconds), None)


def print_table(races: dict[Job, list[Heat]]) -> None:
    shares = sorted(next(iter(races.values()))[0].ours)
    names = [f"vega, 1/{1 / share:g} of the time" if share < 1 else "vega, the same time" for share in shares]
    print_header("Job", "Test score", "Peer's time", "Peer", *names)
    for job, heats in races.items():
        cells = []
        for share in shares:
            ahead = sum(heat.ours[share].test >= heat.peer[-1].test for heat in heats)
            runs = [heat.ours[share] for heat in heats]
            score, taken = median(run.test for run in runs), median(run.seconds for run in runs)
            cells.append(f"{score:.4f} in {taken:.1f} s ({ahead} of {len(heats)})")
        seconds = median(heat.peer_seconds for heat in heats)
        print_row(
            job.title, job.metric, f"{seconds:.0f} s", f"{median(h.peer[-1].test for h in heats):.4f}", *cells
        )


def draw_panel(axes: plt.Axes, job: Job, heats: list[Heat]) -> None:
    end = median(heat.peer_seconds for heat in heats)
    final = median(heat.peer[-1].test for heat in heats)
    # The median begins when every seed has a model.
    times = sorted(point.seconds for heat in heats for point in heat.peer)
    scores = {time: [heat.peer_at(time) for heat in heats] for time in times}
    steps = {time: median(filter(None, each)) for time, each in scores.items() if None not in each}
    if not job.final_epochs:
        axes.step([*steps, end], [*steps.values(), final], where="post", color=COLORS["peer"])
    axes.plot(end, final, "o-", color=COLORS["peer"], label="Optuna and PyTorch")
    axes.axhline(final, color=COLORS["peer"], linestyle=":", linewidth=1)

    runs = [[heat.ours[share] for heat in heats] for share in sorted(heats[0].ours)]
    middle = [(median(run.seconds for run in each), median(run.test for run in each)) for each in runs]
    axes.plot(*zip(*middle, strict=True), "o-", color=COLORS["vega"], label="vega")
    single = {
        "vega": [(run.seconds, run.test) for each in runs for run in each],
        "peer": [(heat.peer_seconds, heat.peer[-1].test) for heat in heats],
    }
    for side, points in single.items():
        axes.plot(*zip(*points, strict=True), ".", color=COLORS[side], alpha=0.35)
    low, high = (pick(score for points in single.values() for _, score in points) for pick in (min, max))
    axes.set(title=job.title, xlabel="seconds", ylabel=f"test {job.metric}", xlim=(0, None))
    axes.set_ylim(low - (high - low), high + (high - low) / 10)


def draw(races: dict[Job, list[Heat]], file: Path) -> None:
    figure, panels = plt.subplots(1, len(races), figsize=(4 * len(races), 3.4), squeeze=False, layout="tight")
    for axes, (job, heats) in zip(panels[0], races.items(), strict=True):
        draw_panel(axes, job, heats)
    panels[0][0].legend(loc="lower right")
    figure.savefig(file, dpi=100)
