"""TensorBoard's own reader must find in the event files what the journal holds."""

import csv
import json
import subprocess

import pytest
from runs import RATE, command, events, run, search_step, troubled, wait_until
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams import api_pb2, metadata


def read(folder):
    return EventAccumulator(str(folder), {"scalars": 0, "histograms": 0}).Reload()


def check_curves(task):
    epochs = events(task, "epoch")
    trials = {str(epoch["trial"]) for epoch in epochs}
    assert trials and trials <= {folder.name for folder in (task / "tensorboard/search").iterdir()}
    for trial in trials:
        own = [epoch for epoch in epochs if str(epoch["trial"]) == trial]
        found = read(task / "tensorboard/search" / trial).Scalars("val/accuracy")
        assert [(point.step, point.wall_time) for point in found] == [(e["epoch"], e["time"]) for e in own]
        assert [point.value for point in found] == pytest.approx([e["metrics"]["accuracy"] for e in own])
        assert [point.step for point in read(task / "tensorboard/search" / trial).Scalars("train/loss")] == [
            e["epoch"] for e in own
        ]


def contents(task):
    return {file: file.read_bytes() for file in task.glob("tensorboard/**/*tfevents*")}


def test_curves_hyperparameters_and_rewards(tmp_path):
    task = run(tmp_path, {"search": search_step(trainer=troubled("throw", trials=[1]))})
    check_curves(task)
    rows = list(csv.DictReader((task / "output/search/trials.csv").read_text().splitlines()))
    for row in rows:
        content = read(task / "tensorboard/search" / row["trial"]).PluginTagToContent("hparams")
        start = metadata.parse_session_start_info_plugin_data(content[metadata.SESSION_START_INFO_TAG])
        assert start.hparams[RATE].number_value == pytest.approx(float(row[RATE]))
        assert json.loads(start.hparams["network.hidden"].string_value) == json.loads(row["network.hidden"])
        end = metadata.parse_session_end_info_plugin_data(content[metadata.SESSION_END_INFO_TAG])
        assert end.status == (api_pb2.STATUS_FAILURE if row["trial"] == "1" else api_pb2.STATUS_SUCCESS)

    search = read(task / "tensorboard/search")
    best = max(float(row["accuracy"]) for row in rows if row["accuracy"])
    assert search.Scalars("best/accuracy")[-1].value == pytest.approx(best)
    histograms = [event.histogram_value for event in search.Histograms("rewards/accuracy")]
    assert len(histograms) > 1 and max(histogram.max for histogram in histograms) == pytest.approx(best)
    assert sum(sum(histogram.bucket) for histogram in histograms) == len(events(task, "pause"))


def test_a_resumed_run_completes_the_files_and_repeats_nothing(tmp_path):
    hung = tmp_path / "hung"
    steps = {"search": search_step(trainer=troubled("hang", epoch=2, once=str(hung)))}
    task = tmp_path / "tasks/t"
    with subprocess.Popen(command(tmp_path, steps), cwd=tmp_path, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: hung.exists() and len(contents(task)) > 4)
        finally:
            process.kill()
    before = contents(task)
    torn, lost, garbled = list(before)[:3]
    torn.write_bytes(before[torn][:-5])
    lost.unlink()
    garbled.write_bytes(b"x" * 99)

    run(tmp_path, steps, "--resume")
    check_curves(task)
    after = contents(task)
    assert all(after[file].startswith(content) for file, content in before.items())
    run(tmp_path, steps, "--resume")
    assert contents(task) == after


def test_a_restarted_step_has_only_its_new_trials(tmp_path):
    task = run(tmp_path, {"search": search_step()})
    (task / "tensorboard/search/notes.txt").write_text("mine")
    fewer = search_step(search_algorithm={"type": "RandomSearch", "policy": {"num_sample": 2}})
    run(tmp_path, {"search": fewer}, "--resume", "--restart", "search")
    assert sorted(file.parent.name for file in contents(task)) == ["0", "1", "search"]
    assert (task / "tensorboard/search/notes.txt").exists()
