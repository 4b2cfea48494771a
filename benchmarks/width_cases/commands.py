"""Each command of the program."""

import csv
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import onnxruntime
import optuna
import pandas as pd
import predict_peer
import torch
import torchvision
import yaml
from harness import CORES, VEGA, Section, start
from inputs import write_photos, write_rows
from PIL import Image
from torch.utils.data import DataLoader
from torchvision.io import decode_image
from torchvision.transforms import v2

from width_cases import models
from width_cases.case import Case, Job, finished_task, pipeline, write_config
from width_cases.searches import instant_search, new_study, open_study, spend

PYTHON = "starting Python"


def start_python() -> None:
    subprocess.run([sys.executable, "-c", "pass"], check=True)


def dry_run(folder: Path, count: int) -> Job:
    shape = [3, 96, 96]
    step = models.training({"type": "torchvision_resnet50"}, models.synthetic(100, shape=shape))

    def peer() -> None:
        for _ in yaml.load((folder / "config.yaml").read_text(), yaml.CSafeLoader)["pipeline"]:
            with torch.device("meta"):
                torchvision.models.resnet50()(torch.empty(2, *shape))

    return Job(
        [*write_config(folder, pipeline(**{f"step{i}": step for i in range(count)})), "--dry-run"], peer
    )


def init_table(folder: Path, rows: int) -> Job:
    write_rows(folder / "rows.csv", rows, numbers=9, categories=7)
    return Job(
        ["init", "rows.csv", "--target", "label"],
        lambda: pd.read_csv(folder / "rows.csv", engine="pyarrow").describe(include="all"),
    )


def init_images(folder: Path, count: int) -> Job:
    write_photos(folder / "photos", count, 60, 50)

    def peer() -> None:
        for file, _ in torchvision.datasets.ImageFolder(folder / "photos").samples[:24]:
            Image.open(file).convert("RGB")

    return Job(["init", "photos"], peer)


def bundle_of(folder: Path, model: Section, name: str, **keys: object) -> Path:
    step = models.training(model, {"type": name, "common": keys})
    return finished_task(folder, pipeline(train=step)) / "output/model"


def predict_table(folder: Path, rows: int) -> Job:
    write_rows(folder / "train.csv", 2000, numbers=9, categories=7)
    write_rows(folder / "rows.csv", rows, numbers=9, categories=7)
    model = {"type": "Mlp", "hidden": [200, 100]}
    bundle = bundle_of(folder, model, "Table", data_path="./train.csv", target="label")
    return Job(
        ["predict", bundle, "rows.csv", "-o", "ours.csv"],
        lambda: predict_peer.main(bundle, folder / "rows.csv", folder / "peer.csv"),
    )


def predict_images(folder: Path, count: int) -> Job:
    write_photos(folder / "train", 20)
    write_photos(folder / "new", count, 440, 400)
    resize = [{"type": "Resize", "size": [48, 48]}]
    bundle = bundle_of(folder, models.resnet(100), "ImageFolder", data_path="./train", transforms=resize)

    def peer() -> None:
        session = onnxruntime.InferenceSession(bundle / "model.onnx")
        chain = v2.Compose([v2.Resize((48, 48)), v2.ToDtype(torch.float32, scale=True)])
        data = torchvision.datasets.ImageFolder(folder / "new", chain, loader=decode_image)
        with (folder / "peer.csv").open("w") as file:
            for x, _ in DataLoader(data, 32, num_workers=CORES):
                logits = torch.from_numpy(session.run(None, {"input": x.numpy()})[0])
                csv.writer(file).writerows(logits.softmax(1).tolist())

    return Job(["predict", bundle, "new", "-o", "ours.csv"], peer)


def random_search(trials: int) -> Section:
    return instant_search({"type": "RandomSearch", "policy": {"num_sample": trials}})


def after_search(words: list[str], peer: Callable[[optuna.Study], object], folder: Path, trials: int) -> Job:
    """Either side may go on for one more trial."""
    task = finished_task(folder, random_search(trials))
    write_config(folder, random_search(trials + 1))
    spend(new_study(folder), trials)
    return Job(words, lambda: peer(open_study(folder)), lambda: shutil.copytree(task, folder / "tasks/t"))


def optuna_report(study: optuna.Study) -> None:
    """The figures behind a report, without its charts."""
    optuna.importance.get_param_importances(study, evaluator=optuna.importance.PedAnovaImportanceEvaluator())
    study.trials_dataframe().to_json()


def stop(folder: Path, workers: int) -> Job:
    config = random_search(workers)
    config["general"]["workers"] = workers
    config["search"]["trainer"]["seconds"] = 0.05
    config["search"]["trainer"]["epochs"] = 1000
    words, file = write_config(folder, config), folder / "tasks/t/journal.jsonl"

    def run_until_all_work() -> None:
        process = start([VEGA, *words], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while process.poll() is None and not (
            file.exists() and file.read_text().count('"epoch":1,') >= workers
        ):
            time.sleep(0.02)

    return Job(["stop", "t"], start_python, run_until_all_work)


def of_search(name: str, words: list[str], peer: Callable[[optuna.Study], object]) -> Case:
    return Case("command", name, (300, 3000), "trials", "Optuna", partial(after_search, words, peer))


def without_input(*words: str) -> Case:
    def prepare(folder: Path, _: int) -> Job:
        return Job(words, start_python, lambda: shutil.rmtree(folder / "mine", ignore_errors=True))

    return Case("command", words[0], (1,), "", PYTHON, prepare)


CASES = [
    Case("command", "--dry-run", (2, 20), "ResNet-50s", "PyTorch, meta device", dry_run),
    without_input("list"),
    without_input("schema"),
    without_input("reference"),
    without_input("new-plugin", "mine", "--kind", "dataset"),
    Case("command", "init", (50_000, 500_000), "rows", "pandas", init_table, variant="table"),
    Case("command", "init", (1000, 10_000), "files", "torchvision", init_images, variant="images"),
    Case(
        "command",
        "predict",
        (50_000, 500_000),
        "rows",
        "ONNX Runtime, pyarrow",
        predict_table,
        variant="table",
    ),
    Case(
        "command",
        "predict",
        (100, 1000),
        "JPEGs",
        "ONNX Runtime, torchvision",
        predict_images,
        variant="images",
    ),
    of_search("status", ["status", "t"], lambda study: study.best_trial),
    of_search("report", ["report", "t"], optuna_report),
    of_search("--resume", ["config.yaml", "-t", "t", "--resume"], lambda study: spend(study, 1)),
    Case("command", "stop", (2, 20), "workers", PYTHON, stop),
]
