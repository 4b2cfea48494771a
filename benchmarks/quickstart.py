"""The time, memory and result of configs/quickstart.yaml."""

import json
import tempfile
from pathlib import Path

from harness import ROOT, VEGA, journal, measure, print_header, print_row


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        run = measure([VEGA, ROOT / "configs/quickstart.yaml", "-t", "t"], cwd=folder)
        task = Path(folder, "tasks/t")
        (scores,) = task.glob("output/train/performance_*.json")
        accuracy = json.loads(scores.read_text())["test_accuracy"]
        winner, *_, last = (
            event["model"]["multiply_accumulates"] for event in journal(task) if event["event"] == "measured"
        )
    print_header("Seconds", "Peak MiB", "Test accuracy", "Share of the winner's operations")
    print_row(f"{run.seconds:.0f}", f"{run.mib:.0f}", f"{accuracy:.1%}", f"{last / winner:.0%}")


if __name__ == "__main__":
    main()
