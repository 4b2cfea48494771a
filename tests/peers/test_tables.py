"""Tables as pandas writes them; TabM's training against PyTorch; the metrics against scikit-learn."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import load_file
from sklearn import metrics
from torch.nn import functional

VEGA = Path(__file__).parents[2] / "build/bin/vega"
MODEL = {"type": "TabM", "width": 12, "depth": 2, "members": 3, "bins": 4, "embedding": 2, "dropout": 0}


def make_rows(count, seed=0):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "size": rng.lognormal(size=count).round(4),
            "count": np.where(rng.random(count) < 0.1, np.nan, rng.integers(0, 50, count)),
            "color": rng.choice(["red", "green", "blue"], count),
        }
    )
    rows["value"] = (
        900 + 100 * np.log(rows["size"]) + 80 * (rows["color"] == "red") + rng.normal(0, 30, count)
    )
    rows["value"] = rows["value"].round(2)
    return rows.assign(grade=pd.qcut(rows["value"], [0, 0.2, 0.5, 1], labels=False), high=rows["value"] > 960)


def train(folder, task, common, test=None, **trainer):
    """Returns the weights and the scores."""
    step = {
        "pipe_step": {"type": "TrainPipeStep"},
        "dataset": {"type": "Table", "common": common | {"train_portion": 1}, "test": test},
        "model": {"model_desc": MODEL},
        "trainer": {"epochs": 2} | trainer,
    }
    if test:
        step["evaluator"] = {"type": "HostEvaluator", "metric": trainer["metric"]}
    (folder / "config.json").write_text(json.dumps({"pipeline": ["train"], "train": step}))
    done = subprocess.run([VEGA, "config.json", "-t", task], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    output = folder / "tasks" / task / "output/train"
    return load_file(output / "model_0.safetensors"), json.loads((output / "performance_0.json").read_text())


def encode(rows, fitted_on):
    """The model's inputs, as docs/tables.md defines them."""

    def scaled(name):
        low, center, high = np.quantile(fitted_on[name].dropna(), [0.25, 0.5, 0.75], method="nearest")
        return (2 * np.arcsinh((rows[name] - center) / (1.4826 * (high - low)))).fillna(0)

    numbers = np.stack([scaled("size"), scaled("count"), rows["count"].isna()], axis=1)
    counts = fitted_on["color"].value_counts()
    colors = sorted(counts.index, key=lambda color: (-counts[color], color))
    return torch.tensor(numbers).float(), torch.tensor([[1 + colors.index(color)] for color in rows["color"]])


def members(weights, numbers, codes):
    """Each member's outputs: rows by members by outputs."""
    lines = numbers[:, :, None] * weights["ramps.weight"] + weights["ramps.bias"]
    parts = [numbers, weights["embedding.weight"][codes].flatten(1), functional.hardsigmoid(lines).flatten(1)]
    x = torch.cat(parts, 1)[:, None] * weights["members.weight"].T + weights["members.bias"].T
    for layer in ("hidden.0", "hidden.1"):
        x = functional.linear(x, weights[f"{layer}.weight"].flatten(1), weights[f"{layer}.bias"]).relu()
    x = x * weights["head.members.weight"].T + weights["head.members.bias"].T
    return functional.linear(x, weights["head.weight"].flatten(1), weights["head.bias"])


@pytest.fixture
def rows(tmp_path):
    """With counts whose quartiles fall on a row."""
    rows = make_rows(201)
    rows.loc[rows["count"].dropna().index[: (rows["count"].count() - 1) % 4], "count"] = np.nan
    rows.to_csv(tmp_path / "rows.csv", index=False)
    return rows


def keys(target, file="rows.csv"):
    return {"data_path": f"./{file}", "target": target, "ignore": list({"value", "grade", "high"} - {target})}


def test_each_format_gives_the_same_weights(tmp_path, rows):
    rng = np.random.default_rng(1)
    rows["when"] = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 10**8, len(rows)), unit="s")
    rows["day"] = rows["when"].dt.date
    rows["flag"] = rng.random(len(rows)) < 0.5
    rows.index = rng.permutation(len(rows)) * 3
    rows.to_csv(tmp_path / "rows.csv", index=False)
    rows.to_csv(tmp_path / "rows.tsv.gz", sep="\t")
    rows.astype({"color": "category", "count": "Int32"}).to_parquet(
        tmp_path / "rows.parquet", row_group_size=64
    )
    clean = train(tmp_path, "clean", keys("high"))[0]
    for file in ("rows.tsv.gz", "rows.parquet"):
        torch.testing.assert_close(train(tmp_path, file[5:8], keys("high", file))[0], clean, rtol=0, atol=0)


def test_each_member_learns_by_its_own_loss(tmp_path, rows):
    common = keys("grade") | {"test_portion": 0, "batch_size": 256}
    optimizer = {"type": "SGD", "params": {"lr": 0.5}}
    first = train(tmp_path, "first", common, epochs=1, optimizer=optimizer)[0]
    weights = {name: weight.requires_grad_() for name, weight in first.items()}
    peer = torch.optim.SGD(weights.values(), lr=0.5)
    labels = torch.tensor(rows["grade"].to_numpy()).repeat_interleave(MODEL["members"])
    for _ in range(4):
        peer.zero_grad()
        functional.cross_entropy(members(weights, *encode(rows, rows)).flatten(0, 1), labels).backward()
        peer.step()
    torch.testing.assert_close(train(tmp_path, "last", common, epochs=5, optimizer=optimizer)[0], weights)


@pytest.mark.parametrize("target", ["high", "grade", "value"])
def test_scores_are_scikit_learns(tmp_path, rows, target):
    test = make_rows(150, seed=1)
    test.to_csv(tmp_path / "test.csv", index=False)
    names = ["r2", "rmse", "MSE"] if target == "value" else ["f1", "balanced_accuracy", "log_loss", "auc"]
    common = keys(target) | {"batch_size": 16}
    weights, scores = train(tmp_path, "t", common, {"data_path": "./test.csv"}, epochs=8, metric=names)
    outputs, truth = members(weights, *encode(test, rows)).mean(1), test[target]
    if target == "value":
        values = outputs[:, 0].numpy() * rows[target].std(ddof=0) + rows[target].mean()
        peers = [metrics.r2_score, metrics.root_mean_squared_error, metrics.mean_squared_error]
        expected = [peer(truth, values) for peer in peers]
    else:
        chances, guesses = outputs.double().softmax(1).numpy(), outputs.argmax(1).numpy()
        expected = [
            metrics.f1_score(truth, guesses, average="binary" if target == "high" else "macro"),
            metrics.balanced_accuracy_score(truth, guesses),
            metrics.log_loss(truth, chances),
            metrics.roc_auc_score(truth, chances[:, 1] if target == "high" else chances, multi_class="ovr"),
        ]
    assert [scores[f"test_{name}"] for name in names] == pytest.approx(expected, rel=1e-4)
