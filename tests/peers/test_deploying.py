"""Bundles in ONNX's checker, onnxruntime, torch.jit and TVM; and models from PyTorch's two ONNX exporters."""

import json
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import torch
import torchvision
from safetensors.numpy import load_file
from torch import nn

ROOT = Path(__file__).parents[2]
VEGA = ROOT / "build/bin/vega"
PENGUINS = ROOT / "data/penguins/penguins.csv"
EXPORT = {"type": "ExportPipeStep", "formats": ["native", "onnx", "torchscript"]}


def synthetic(shape, **more):
    sizes = {"train_size": 128, "val_size": 4, "test_size": 4, "batch_size": 4}
    return {"type": "Synthetic", "common": {"shape": shape, "classes": 7, **sizes, **more}}


def vega(folder, steps, task="t"):
    (folder / "config.json").write_text(json.dumps({"pipeline": list(steps), **steps}))
    return subprocess.run([VEGA, "config.json", "-t", task], cwd=folder, capture_output=True, text=True)


def run(folder, steps, task="t"):
    result = vega(folder, steps, task)
    assert result.returncode == 0, result.stderr
    return folder / "tasks" / task / "output"


def in_onnxruntime(bundle, inputs):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(bundle / "model.onnx", options).run(None, inputs)[0]


def samples_of(bundle):
    inputs = load_file(bundle / "samples.safetensors")
    names = [port["name"] for port in json.loads((bundle / "manifest.json").read_text())["inputs"]]
    return {name: inputs[name] for name in names}, inputs["output"]


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-4)


def with_head(backbone):
    return {
        "modules": ["backbone", "head"],
        "backbone": backbone,
        "head": {"type": "LinearClassificationHead"},
    }


IMAGES = synthetic([3, 16, 16])
# Enough steps for the running statistics to follow layers whose results are small.
MORE_IMAGES = synthetic([3, 16, 16], train_size=512)
TABLE = {"type": "Table", "common": {"data_path": str(PENGUINS), "target": "species"}}
NETWORKS = {
    "Mlp": (IMAGES, {"hidden": [16, 8], "dropout": 0.2}),
    "SimpleCnn": (IMAGES, {}),
    "ResNet": (IMAGES, {"depth": 20, "stages": 3, "base_channel": 8}),
    "ResNet-50": (IMAGES, {"depth": 50, "base_channel": 4, "small_input": False}),
    "ResNetGeneral": (IMAGES, {"base_depth": 18, "base_channel": 8}),
    "torchvision_resnet18": (IMAGES, {}),
    "MobileNetV2": (MORE_IMAGES, {"width_mult": 0.35}),
    "MobileNetV3Small": (MORE_IMAGES, {}),
    "MobileNetV3Large": (MORE_IMAGES, {"width_mult": 0.5}),
    "Mlp-table": (TABLE, {"hidden": [16]}),
    "TabM": (TABLE, {"width": 16, "members": 4}),
}


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    steps = {}
    for name, (dataset, params) in NETWORKS.items():
        description = {"type": name.split("-")[0], **params}
        steps[f"train-{name}"] = {
            "pipe_step": {"type": "TrainPipeStep"},
            "dataset": dataset,
            "model": {"model_desc": with_head(description) if name == "ResNetGeneral" else description},
            "trainer": {"epochs": 1, "optimizer": {"type": "Adam", "params": {"lr": 1e-3}}},
        }
        steps[name] = {"pipe_step": EXPORT}
    return run(tmp_path_factory.mktemp("exported"), steps)


@pytest.mark.parametrize("name", NETWORKS)
def test_built_in_network(name, exported):
    bundle = exported / name / "model"
    onnx.checker.check_model(bundle / "model.onnx", full_check=True)
    assert "BatchNormalization" not in {node.op_type for node in onnx.load(bundle / "model.onnx").graph.node}
    module = torch.jit.load(bundle / "model.pt")
    inputs, expected = samples_of(bundle)
    assert np.ptp(expected, axis=0).max() > 1e-3, "the output must depend on the input"
    for size in (1, 37):
        rows = np.random.default_rng(size).integers(len(expected), size=size)
        batch = {key: values[rows] for key, values in inputs.items()}
        assert_close(in_onnxruntime(bundle, batch), expected[rows])
        assert_close(module(*map(torch.from_numpy, batch.values())).numpy(), expected[rows])


def test_tvm_compiles_a_resnet(exported):
    import tvm
    from tvm.relax.frontend.onnx import from_onnx

    bundle = exported / "ResNet" / "model"
    inputs, expected = samples_of(bundle)
    module = from_onnx(onnx.load(bundle / "model.onnx"), {name: list(x.shape) for name, x in inputs.items()})
    machine = tvm.relax.VirtualMachine(tvm.compile(module, "llvm"), tvm.cpu())
    assert_close(machine["main"](*map(tvm.runtime.tensor, inputs.values())).numpy(), expected)


def test_int8_runs_in_integer_kernels(exported, tmp_path):
    step = {"type": "QuantizePipeStep", "max_loss": 1, "models_folder": str(exported / "train-ResNet")}
    bundle = run(tmp_path, {"int8": {"pipe_step": step, "dataset": IMAGES}}) / "model"
    onnx.checker.check_model(bundle / "model.onnx", full_check=True)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(tmp_path / "fused.onnx")
    onnxruntime.InferenceSession(bundle / "model.onnx", options)
    fused = [node.op_type for node in onnx.load(tmp_path / "fused.onnx").graph.node]
    assert fused.count("QLinearConv") == 21 and fused.count("QuantizeLinear") == 1
    assert not {"Conv", "Gemm", "Add", "Relu"} & set(fused)
    inputs, expected = samples_of(bundle)
    np.testing.assert_allclose(in_onnxruntime(bundle, inputs), expected, atol=0.05 * np.abs(expected).max())


@pytest.mark.parametrize("target", ["species", "body_mass_g"])
def test_predict_reproduces_the_score_on_a_table(target, tmp_path):
    rows = pd.read_csv(PENGUINS).dropna(subset=target).sample(frac=1, random_state=0)
    test = rows[:100].assign(id=[f"=A{i}" for i in range(100)])
    rows[100:].to_csv(tmp_path / "train.csv", index=False)
    test.drop(columns="id").to_csv(tmp_path / "test.csv", index=False)
    dataset = {
        "type": "Table",
        "common": {"data_path": str(tmp_path / "train.csv"), "target": target},
        "test": {"data_path": str(tmp_path / "test.csv")},
    }
    step = {
        "pipe_step": {"type": "TrainPipeStep"},
        "dataset": dataset,
        "evaluator": {"type": "HostEvaluator"},
    }
    output = run(
        tmp_path, {"fit": step | {"model": {"model_desc": {"type": "Mlp"}}, "trainer": {"epochs": 5}}}
    )
    scores = json.loads((output / "fit/performance_0.json").read_text())

    def predict(frame, backend):
        frame[frame.columns[::-1]].drop(columns=target).to_csv(tmp_path / "new.csv", index=False)
        words = ["predict", output.parent, "new.csv", "-o", "out.csv", "--keep", "id", "--backend", backend]
        subprocess.run([VEGA, *words, "--batch-size", "7"], cwd=tmp_path, check=True)
        return pd.read_csv(tmp_path / "out.csv")

    for backend in ("native", "onnx"):
        predicted = predict(test, backend)
        assert list(predicted["id"]) == ["'" + name for name in test["id"]]
        ours, truth = predicted["prediction"].to_numpy(), test[target].to_numpy()
        if target == "species":
            assert (ours == truth).mean() == pytest.approx(scores["test_accuracy"])
        else:
            assert ((ours - truth) ** 2).mean() == pytest.approx(scores["test_MSE"], rel=1e-4)
        assert predict(test.assign(island="Atlantis"), backend)["prediction"].notna().sum() == 100


class Regressor(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("mean", torch.randn(12))
        self.layers = nn.Sequential(
            nn.Linear(12, 32), nn.BatchNorm1d(32), nn.LeakyReLU(0.2), nn.Dropout(), nn.Linear(32, 1)
        )

    def forward(self, x):
        return self.layers((x.view(x.size(0), -1) - self.mean) / 3).squeeze(1)


def make(name):
    """A network whose batch norms are not neutral, and the shape of its samples."""
    torch.manual_seed(0)
    net, shape = (
        (Regressor(), [12])
        if name == "mlp"
        else (torchvision.models.get_model(name, num_classes=7), [3, 64, 64])
    )
    for module in net.modules():
        if isinstance(module, nn.BatchNorm1d | nn.BatchNorm2d):
            module.momentum = 1
            nn.init.uniform_(module.weight, 0.2, 0.6)
            nn.init.uniform_(module.bias, -0.3, 0.3)
    with torch.no_grad():
        net.train()(torch.randn(8, *shape))
    return net.eval(), shape


EXPORTERS = {
    "traced": {"dynamo": False},
    "unfolded": {
        "dynamo": False,
        "do_constant_folding": False,
        "opset_version": 11,
        "input_names": ["x"],
        "dynamic_axes": {"x": [0]},
    },
    "dynamo": {"dynamo": True, "dynamic_shapes": [{0: "batch"}], "verbose": False},
}
TORCHVISION = ["resnet18", "resnet50", "mobilenet_v2", "mobilenet_v3_small", "efficientnet_b0", "densenet121"]
IMPORTS = [(name, "traced") for name in [*TORCHVISION, "mlp"]]
IMPORTS += [(name, "unfolded") for name in ["resnet18", "mlp"]]
IMPORTS += [(name, "dynamo") for name in ["resnet18", "mobilenet_v3_small", "mlp"]]


def import_steps(file, shape):
    dataset = synthetic(shape, train_size=4, task="regression" if len(shape) == 1 else "classification")
    return {
        "ship": {
            "pipe_step": {"type": "ExportPipeStep"},
            "dataset": dataset,
            "model": {"onnx_file": str(file)},
        }
    }


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("name", "exporter"), IMPORTS)
def test_import(name, exporter, tmp_path):
    net, shape = make(name)
    torch.onnx.export(net, (torch.randn(2, *shape),), tmp_path / "net.onnx", **EXPORTERS[exporter])
    bundle = run(tmp_path, import_steps(tmp_path / "net.onnx", shape)) / "model"
    inputs, ours = samples_of(bundle)
    with torch.no_grad():
        expected = net(torch.from_numpy(inputs["input"])).reshape(len(ours), -1).numpy()
    assert np.ptp(expected, axis=0).max() > 1e-3, "the output must depend on the input"
    assert_close(ours, expected)
    assert_close(in_onnxruntime(bundle, inputs), expected)


@pytest.mark.filterwarnings("ignore")
def test_external_data_stays_inside_the_folder(tmp_path):
    net, shape = make("mlp")
    file = tmp_path / "inside" / "net.onnx"
    file.parent.mkdir()
    torch.onnx.export(net, (torch.randn(2, *shape),), file, dynamo=False)
    onnx.save(onnx.load(file), file, save_as_external_data=True, location="tensors", size_threshold=256)
    run(tmp_path, import_steps(file, shape))

    (file.parent / "tensors").rename(tmp_path / "tensors")
    (file.parent / "link").symlink_to(tmp_path / "tensors")
    model = onnx.load(file, load_external_data=False)
    for location in ("../tensors", str(tmp_path / "tensors"), "link"):
        for tensor in model.graph.initializer:
            for entry in tensor.external_data:
                entry.value = location if entry.key == "location" else entry.value
        file.write_bytes(model.SerializeToString())
        result = vega(tmp_path, import_steps(file, shape), "refused")
        assert result.returncode == 2 and "outside the model's folder" in result.stderr
