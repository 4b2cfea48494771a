"""The project of every kind builds against the installed tree, keeps its contract, and is really used."""

import csv
import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import yaml
from jsonschema import Draft7Validator
from runs import BUILD, events
from safetensors.numpy import load_file

KINDS = sorted(file.parent.name for file in BUILD.parent.glob("plugins/templates/*/plugin.cpp"))
TOOLS = BUILD.parent / ".envs/build/bin"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    subprocess.run([TOOLS / "cmake", "--install", BUILD, "--prefix", folder / "first"], check=True)
    yield (folder / "first").rename(folder / "moved here")
    shutil.rmtree(folder)


@dataclass
class Project:
    prefix: Path
    folder: Path

    def call(self, *command):
        path = {"PATH": f"{self.prefix / 'bin'}:{TOOLS}:{os.environ['PATH']}"}
        ended = subprocess.run(
            command, cwd=self.folder, env=os.environ | path, capture_output=True, text=True
        )
        assert ended.returncode == 0, ended.stdout + ended.stderr
        return ended.stdout

    def vega(self, *arguments):
        return self.call("vega", *arguments, "--plugin", "build/your_own.so")

    def run(self, task, *more, config="config.yaml"):
        self.vega(config, "-t", task, "--set", "general.workers=1", *more)

    def output(self, name, task="t"):
        return self.folder / "tasks" / task / "output" / name

    def weights(self, task="t"):
        return load_file(self.output("model/model.safetensors", task))

    def rows(self, name, task="t"):
        return list(csv.DictReader(self.output(name, task).read_text().splitlines()))

    def performance(self, task="t"):
        return json.loads(self.output("train/performance_0.json", task).read_text())

    def logs(self):
        return "".join(file.read_text() for file in (self.folder / "tasks/t/logs").iterdir())

    def heeds(self, assignment):
        """Whether this change to a parameter of the class changes the model."""
        self.run("changed", "--set", assignment)
        changed = self.weights("changed")
        return any(not np.array_equal(tensor, changed[name]) for name, tensor in self.weights().items())

    def starts_from(self, name, expected):
        self.run("untrained", "--set", "train.trainer.epochs=0")
        return np.allclose(self.weights("untrained")[name], expected)


def advisor(project):
    (project.folder / "proposed.yaml").write_text(project.vega("init", "valley.sh"))
    project.run("proposed", config="proposed.yaml")
    trials = project.rows("search/trials.csv", "proposed")
    x, y, loss = np.array([[float(trial[key]) for key in ("x", "y", "loss")] for trial in trials]).T
    return len(trials) == 20 and np.allclose(loss, (1 - x) ** 2 + 10 * (y - x * x) ** 2, rtol=1e-4)


def backend(project):
    formats = json.loads(project.output("model/manifest.json").read_text())["formats"]
    return (formats[1]["backend"], formats[1]["library"]) == ("YourOwn", "your_own 1")


def callback(project):
    rates = [event["logs"]["lr"] for event in events(project.folder / "tasks/t", "epoch")]
    return rates[0] == 0.02 and 0.01 in rates


def exporter(project):
    header = project.output("model/model.YourOwn.h")
    project.call(os.environ["CXX"], "-xc", "-fsyntax-only", header)
    numbers = re.search(r"model_head_weight\[\] = \{(.*?)\}", header.read_text(), re.DOTALL)[1].split()
    return np.array_equal(
        np.float32([n.rstrip("f,") for n in numbers]), project.weights()["head.weight"].ravel()
    )


def metric(project):
    # With three classes of about one size, guessing gets a third right.
    scores = project.performance()
    return scores["kappa"] == pytest.approx((scores["accuracy"] - 1 / 3) / (2 / 3), abs=0.02)


def evaluator(project):
    project.run("clean", "--set", "train.evaluator.std=0")
    project.run("host", "--set", "train.evaluator=HostEvaluator")
    noisy, clean = (project.performance(task)["test_noisy_accuracy"] for task in ("t", "clean"))
    return noisy < clean == project.performance("host")["test_accuracy"]


def sample_reader(project):
    rows = list(csv.DictReader(project.vega("predict", "tasks/t", "rows.svm").splitlines()))
    return len(rows) == 60 and np.mean([row["prediction"] == row["label"] for row in rows]) > 0.75


def search_space(project):
    shapes = sorted(json.loads(trial["network.hidden"]) for trial in project.rows("search/trials.csv"))
    return shapes == [[8], [8, 8], [16], [16, 8], [32]]


def transport(project):
    return "YourOwn: rank 1 of 2" in project.logs() and not project.heeds("general.cluster.launcher=local")


PROOFS = {
    **{
        proof.__name__: proof
        for proof in (
            advisor,
            backend,
            callback,
            evaluator,
            exporter,
            metric,
            sample_reader,
            search_space,
            transport,
        )
    },
    "dataset": lambda p: (
        p.weights()["hidden.0.weight"].shape == (16, 12) and p.performance()["test_r2score"] > 0.8
    ),
    "engine": lambda p: "head.weight: a gradient is NaN or larger than 1" in p.logs(),
    "finisher": lambda p: "- test_accuracy: " in p.output("model_card.md").read_text(),
    "importer": lambda p: p.starts_from("linear.bias", [0.1, 0, -0.1]),
    "job": lambda p: sum(json.loads(p.output("balance/class_counts.json").read_text())) == 300,
    "loss": lambda p: p.heeds("train.trainer.loss.params.gamma=1"),
    "lr_scheduler": lambda p: p.heeds("train.trainer.lr_scheduler.params.decay=0.8"),
    "network": lambda p: (
        "stem.weight" in p.weights() and len({t["params"] for t in p.rows("search/trials.csv")}) == 4
    ),
    "observer": lambda p: (
        [row["epoch"] for row in p.rows("curves.csv") if row["score"] == "accuracy"] == list("12345")
    ),
    "operation": lambda p: np.ptp(p.weights()["snake.log_frequency"]) > 0,
    "optimizer": lambda p: p.heeds("train.trainer.optimizer.params.beta2=0.5"),
    "pipe_step": lambda p: np.mean(p.weights()["head.weight"] == 0) == 0.5,
    "refitter": lambda p: "YourOwn: recalibrated on 20 batches" in p.logs(),
    "search_algorithm": lambda p: events(p.folder / "tasks/t", "trial")[-1]["source"] == "climb",
    "trainer": lambda p: min(float(t["tracking_error"]) for t in p.rows("search/trials.csv")) < 0.2,
    "transform": lambda p: p.heeds("train.dataset.train.transforms=[ToTensor, {type: YourOwn, std: 0}]"),
    "weight_names": lambda p: p.starts_from(
        "head.weight", load_file(p.folder / "sequential.safetensors")["2.weight"]
    ),
    "weights_reader": lambda p: p.starts_from("head.weight", np.eye(3)),
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_generated_plugin_builds_keeps_its_contract_and_is_used(installed, tmp_path, monkeypatch, kind):
    monkeypatch.setenv("CXX", str(next(TOOLS.glob("*-linux-gnu-g++"))))
    project = Project(installed, tmp_path / "with space")
    project.folder.mkdir()
    project.call("vega", "new-plugin", "your_own", "--kind", kind)
    project.folder /= "your_own"
    # Optimising would double the time.
    project.call("cmake", "-S.", "-Bbuild", "-GNinja", "-DCMAKE_BUILD_TYPE=None")
    project.call("cmake", "--build", "build")
    project.call("ctest", "--test-dir", "build", "--output-on-failure", "--no-tests=error")
    config = yaml.safe_load((project.folder / "config.yaml").read_text())
    Draft7Validator(json.loads(project.vega("schema"))).validate(config)
    project.run("t")
    assert PROOFS[kind](project)
