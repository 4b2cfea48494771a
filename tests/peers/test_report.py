"""report.html in headless Chromium, which fails a test on any console message or network request."""

import json
import subprocess

import numpy as np
import pandas as pd
import pytest
from runs import VEGA, command, events, run, search_step, troubled, wait_until
from sklearn import metrics

from tools.browser import CHROMIUM, Browser

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")

MARKUP = ["</script><img src=x onerror=alert(1)>", '<a href="x">a</a>', "<b>&amp;%{x}"]


@pytest.fixture(scope="module")
def browser():
    with Browser() as opened:
        yield opened


def card(title):
    return f"document.querySelector('[data-title=\"{title}\"]')"


def rows(browser, title):
    cells = "row => [...row.cells].map(cell => cell.textContent)"
    return browser.evaluate(f"[...{card(title)}.querySelectorAll('tbody tr')].map({cells})")


def texts(browser, within, selector):
    return browser.evaluate(f"[...{within}.querySelectorAll('{selector}')].map(node => node.textContent)")


def test_a_whole_pipeline_has_every_chart_and_a_table_that_sorts(tmp_path, browser):
    later = {"dataset": {"ref": "search.dataset"}, "trainer": {"epochs": 3}}
    steps = {
        "search": search_step(trainer=troubled("throw", trials=[1])),
        "prune": {"pipe_step": {"type": "PrunePipeStep"}, **later},
    }
    task = run(tmp_path, steps)
    browser.open(task / "output/report.html")
    drawn = browser.evaluate(
        "[...document.querySelectorAll('.card:has(.main-svg)')].map(c => c.dataset.title)"
    )
    assert set(drawn) >= {
        *["Best score over time", "Learning curves", "Parameter importance", "Parallel coordinates"],
        *[
            "Pareto front",
            "Layers before and after pruning",
            "Confusion matrix",
            "Column importance",
            "Workers",
        ],
    }
    assert "Licensed under the MIT license" in (task / "output/report.html").read_text()
    assert rows(browser, "Failures") == [["1", "trouble in 1"]]

    trials = pd.read_csv(task / "output/search/trials.csv")
    assert float(rows(browser, "Trials")[0][2]) == pytest.approx(trials.accuracy.max(), abs=1e-4)
    heading = f"{card('Trials')}.querySelector('th button')"
    browser.evaluate(f"{heading}.click(); {heading}.click()")
    assert [int(row[0]) for row in rows(browser, "Trials")] == sorted(trials.trial, reverse=True)[:15]
    browser.evaluate(
        f"{{ const box = {card('Trials')}.querySelector('input'); box.value = 'TROUBLE'; box.oninput() }}"
    )
    assert [row[:2] for row in rows(browser, "Trials")] == [["1", "failed"]]
    browser.check()


def train_on_table(folder, target):
    """Only the column named `<i>cause</i>` matters. Returns the task, the two tables and the predictions."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"kind": rng.choice(["u", "v"], 900), "gaps": rng.choice([0.5, 2.5, np.nan], 900)})
    table["<i>cause</i>"] = rng.normal(size=900)
    table["noise"] = rng.normal(size=900)
    table["y"] = target(table["<i>cause</i>"] + rng.normal(size=900) / 4)
    train, test = table[:600], table[600:]
    train.to_csv(folder / "train.csv", index=False)
    test.to_csv(folder / "test.csv", index=False)
    common = {"data_path": str(folder / "train.csv"), "target": "y", "train_portion": 1}
    step = {
        "pipe_step": {"type": "TrainPipeStep"},
        "dataset": {"type": "Table", "common": common, "test": {"data_path": str(folder / "test.csv")}},
        "model": {"model_desc": {"type": "Mlp", "hidden": [16]}},
        "trainer": {"epochs": 15, "optimizer": {"type": "Adam", "params": {"lr": 0.01}}},
    }
    task = run(folder, {"train": step})
    subprocess.run([VEGA, "predict", task, "test.csv", "-o", "out.csv"], cwd=folder, check=True)
    return task, train.y, test.y, pd.read_csv(folder / "out.csv").prediction


def figures(table):
    return np.array([row[1:] for row in table], dtype=float)


def test_classes_match_scikit_learn_and_markup_stays_text(tmp_path, browser):
    task, train, actual, predicted = train_on_table(
        tmp_path, lambda x: np.array(MARKUP)[np.digitize(x, [-1, 0.5])]
    )
    browser.open(task / "output/report.html")
    by_class = rows(browser, "Scores by class")
    labels = [row[0] for row in by_class]
    assert sorted(labels) == sorted(MARKUP)
    *scores, support = metrics.precision_recall_fscore_support(actual, predicted, labels=labels)
    assert figures(by_class) == pytest.approx(np.array([support, *scores]).T, abs=1e-3)
    guesses = [predicted, [train.mode()[0]] * len(actual)]
    expected = [
        [f(actual, guess) for guess in guesses]
        for f in [metrics.accuracy_score, metrics.balanced_accuracy_score]
    ]
    assert figures(rows(browser, "Against a trivial baseline")) == pytest.approx(np.array(expected), abs=1e-4)
    counts = metrics.confusion_matrix(actual, predicted)
    drawn = texts(browser, card("Confusion matrix"), ".heatmap-label text")
    assert sorted(int(count) for count in drawn if count) == sorted(counts[counts > 0])

    assert set(MARKUP[1:]) < set(texts(browser, card("Confusion matrix"), ".ytick text"))
    assert texts(browser, card("Column importance"), ".ytick text")[0] == "<i>cause</i>"
    assert browser.evaluate("document.querySelectorAll('img, b, i, svg a').length") == 0


def test_values_match_scikit_learn_in_the_users_units(tmp_path, browser):
    task, train, actual, predicted = train_on_table(tmp_path, lambda x: 5000 + 300 * x)
    browser.open(task / "output/report.html")
    guesses = [predicted, [train.mean()] * len(actual)]
    expected = [
        [f(actual, guess) for guess in guesses]
        for f in [metrics.root_mean_squared_error, metrics.mean_absolute_error]
    ]
    assert figures(rows(browser, "Against a trivial baseline")) == pytest.approx(np.array(expected), abs=0.02)
    assert len(texts(browser, card("Residuals"), ".point")) == len(actual)
    weights = {column["name"]: column["importance"] for column in events(task, "diagnosis")[0]["columns"]}
    assert weights.pop("<i>cause</i>") > 200 and len(weights) == 3 and max(map(abs, weights.values())) < 15


def test_a_failed_run_shows_its_error_and_parameters_as_text(tmp_path, browser):
    throw = {"type": "Trouble", "action": "throw"}
    marked = [[throw, {**throw, "epoch": 99, "once": text}] for text in MARKUP]
    space = {"hyperparameters": [{"key": "trainer.callbacks", "type": "CATEGORY", "range": marked}]}
    task = run(tmp_path, {MARKUP[2]: search_step(search_space=space)}, status=1)
    browser.open(task / "output/report.html")
    assert "every trial failed" in texts(browser, "document", ".error")[0]
    assert sorted(json.loads(row[-2])[1]["once"][-6:] for row in rows(browser, "Trials")) == sorted(
        text[-6:] for text in MARKUP
    )
    assert browser.evaluate("document.querySelectorAll('img, b').length") == 0


def test_a_live_run_has_a_report_on_demand_and_a_stopped_one_by_itself(tmp_path, browser):
    hung = tmp_path / "hung"
    steps = {"search": search_step(trainer=troubled("hang", epoch=2, once=str(hung)))}
    report = tmp_path / "tasks/t/output/report.html"
    with subprocess.Popen(command(tmp_path, steps), cwd=tmp_path, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(hung.exists)
            assert subprocess.check_output([VEGA, "report", "t"], cwd=tmp_path, text=True) == f"{report}\n"
            browser.open(report)
            assert texts(browser, "document", "header .badge") == ["running"]
        finally:
            process.terminate()
    browser.open(report)
    assert texts(browser, "document", "header .badge") == ["stopped"]
