"""`vega schema`, judged by an independent validator."""

import json
import re
import subprocess

import pytest
import yaml
from jsonschema import Draft7Validator
from runs import BUILD, VEGA

ROOT = BUILD.parent
STEP = """
pipeline: [s]
s:
  pipe_step: SearchPipeStep
  dataset: {type: Synthetic, common: {shape: [4]}}
  model: {model_desc: {type: Mlp}}
  search_space:
    hyperparameters: [{key: trainer.grad_clip, type: FLOAT, range: [1, 5]}]
"""


class Loader(yaml.SafeLoader):
    """Reads 1e-3 as a number, as vega and editors do."""


Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?[\d.]+[eE][-+]?\d+$"), "+-0123456789"
)


def schema(*more):
    return json.loads(subprocess.run([VEGA, "schema", *more], capture_output=True, check=True).stdout)


@pytest.fixture(scope="module")
def validator():
    return Draft7Validator(schema())


def changed(assignment):
    config = yaml.load(STEP, Loader)
    path, value = assignment.split("=", 1)
    *parents, key = path.split(".")
    section = config
    for parent in parents:
        section = section.setdefault(parent, {})
    section[key] = yaml.load(value, Loader)
    return config


def vega_takes(config, folder):
    (folder / "config.json").write_text(json.dumps(config))
    status = subprocess.run([VEGA, "config.json", "--dry-run"], cwd=folder, capture_output=True).returncode
    assert status in (0, 2)
    return status == 0


def test_it_is_a_valid_schema_whose_references_lead_somewhere(validator):
    Draft7Validator.check_schema(validator.schema)
    targets = set(re.findall(r'"#/definitions/(\w+)"', json.dumps(validator.schema)))
    assert targets <= validator.schema["definitions"].keys()


@pytest.mark.parametrize(
    "file",
    sorted([*ROOT.glob("configs/**/*.yaml"), ROOT / "tests/program/released/config.yaml"]),
    ids=lambda file: file.name,
)
def test_every_config_passes(validator, file):
    validator.validate(yaml.load(file.read_text(), Loader))


@pytest.mark.parametrize(
    "assignment",
    [
        "general={seed: null, requires: [x], security: false, cluster: {launcher: local}}",
        "s.pipe_step={type: SearchPipeStep, alias: x}",
        "s.search_algorithm=ASHA",
        "s.search_algorithm={type: BOHB, objective_keys: accuracy, policy: {total_epochs: 40}}",
        "s.search_algorithm={policy: {total_epochs: 40}, initial: [{trainer.grad_clip: 2}]}",
        "s.trainer={epochs: 2.0, optimizer: {params: {lr: 1e-3}}, metric: [accuracy, {type: F1}]}",
        "s.trainer={lr_scheduler: {type: StepLR, by_epoch: true, params: {step_size: 2}}}",
        "s.trainer={callbacks: ProgressLogger, engine: Native}",
        "s.dataset.train={batch_size: 8, num_workers: 4}",
        "s.dataset.common={shape: [1, 8, 8], transforms: [{type: RandomCrop, size: 8}, RandomVerticalFlip]}",
        "s.model.model_desc={type: Mlp, hidden: 8, num_classes: 10}",
        "s.evaluator={type: Evaluator, host_evaluator: {type: HostEvaluator, metric: accuracy}}",
        "s.evaluator=HostEvaluator",
        "s.model.model_desc={modules: [hidden, net], hidden: {type: Linear, out_features: 8}, net: Mlp}",
        "unlisted={pipe_step: TrainPipeStep, dataset: {ref: s.dataset, common: {classes: 3}}}",
    ],
)
def test_it_takes_what_vega_takes(validator, tmp_path, assignment):
    assert vega_takes(changed(assignment), tmp_path)
    validator.validate(changed(assignment))


@pytest.mark.parametrize(
    "assignment",
    [
        "general.sead=1",
        "general.seed=-1",
        "general.seed=one",
        "general.device=tpu",
        "general.security=true",
        "general.task.task_idd=x",
        "pipeline={s: 1}",
        "s.trianer={}",
        "s.pipe_step=SerchPipeStep",
        "s.trainer.epocs=3",
        "s.trainer.epochs=2.5",
        "s.trainer.mixup=1",
        "s.dataset.common.train_portion=0",
        "s.trainer.optimizer=Adm",
        "s.trainer.optimizer={type: SGD, lr: 0.1}",
        "s.trainer.optimizer={type: SGD, params: {betas: [0.9, 0.99]}}",
        "s.trainer.metric=[accuracy, {type: f2}]",
        "s.search_algorithm={type: ASHA, policy: {total_epoch: 9}}",
        "s.search_space.hyperparameters=[{key: network.dropout, type: FLOAT, rnage: [0, 1]}]",
        "s.search_space.hyperparameters=[{type: FLOAT, range: [0, 1]}]",
        "s.dataset.shape=[4]",
        "s.dataset.common.shape=[4, 0]",
        "s.dataset.common.target=x",
        "s.dataset.train={transforms: [{type: RandomCrop, sise: 8}]}",
        "s.model.model_desk={}",
        "s.model.model_desc.hiden=[8]",
        "s.model.model_desc={modules: [a], a: {type: Linear, out_feature: 10}}",
        "s.evaluator={host_evaluator: {metrik: accuracy}}",
    ],
)
def test_it_refuses_what_vega_refuses(validator, tmp_path, assignment):
    assert not vega_takes(changed(assignment), tmp_path)
    assert not validator.is_valid(changed(assignment))


def test_it_has_a_plugins_classes_with_their_defaults_and_help(validator):
    config = yaml.load((ROOT / "plugins/example/rings.yaml").read_text(), Loader)
    assert not validator.is_valid(config)
    extended = schema("--plugin", BUILD / "lib/example.so")
    Draft7Validator(extended).validate(config)
    cases = extended["definitions"]["search_algorithm"]["allOf"]
    (keys,) = [case["then"]["properties"] for case in cases if '["Audition"]' in json.dumps(case["if"])]
    assert keys["samples"] == {
        "type": ["integer", "null"],
        "minimum": 1,
        "default": 8,
        "description": "Candidates to hear.",
    }
