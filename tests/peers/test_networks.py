"""Our networks against PyTorch's with the same weights, which also travel back as a .pth file."""

import json
import re
import subprocess
from collections import OrderedDict
from pathlib import Path

import pytest
import torch
import torchvision
from safetensors import safe_open
from safetensors.torch import save_file
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

RUN_MODEL = Path(__file__).parents[2] / "build" / "tests" / "bin" / "run_model"


def named(**children):
    return nn.Sequential(OrderedDict(children))


def resnet_names(net):
    """Vega's name for each of a torchvision ResNet's."""
    kinds = (torchvision.models.resnet.BasicBlock, torchvision.models.resnet.Bottleneck)
    blocks = [name for name, module in net.named_modules() if isinstance(module, kinds)]
    basic = isinstance(net.layer1[0], kinds[0])
    modules = {"conv1": "backbone.init_block.conv", "bn1": "backbone.init_block.batch", "fc": "head"}
    for index, block in enumerate(blocks):
        ours = f"backbone.layers.{'Basic' if basic else 'Bottleneck'}Block{index}.block"
        for number in "123":
            suffix = "" if basic and number == "1" else number
            modules[f"{block}.conv{number}"] = f"{ours}.0.conv{suffix}"
            modules[f"{block}.bn{number}"] = f"{ours}.0.batch{suffix}"
        modules[f"{block}.downsample.0"] = f"{ours}.1.conv1"
        modules[f"{block}.downsample.1"] = f"{ours}.1.batch"
    return {name: re.sub(r".*(?=\.)", lambda m: modules[m[0]], name, count=1) for name in net.state_dict()}


def settle(net, images):
    """Gives batch norm the statistics of the images, and a scale and shift that are not neutral."""
    for module in net.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 1
            nn.init.uniform_(module.weight, 0.5, 1)
            nn.init.uniform_(module.bias, -0.3, 0.3)
    # With full-sized branches an untrained ResNet-50 so amplifies rounding that PyTorch's own is 4e-5,
    # and timm's MobileNetV2 so that it is 9e-5.
    for module in net.modules():
        if isinstance(module, torchvision.models.resnet.Bottleneck) or getattr(module, "has_skip", False):
            module.bn3.weight.data *= 0.25
    net.train()(images)
    net.eval()


def run_ours(description, weights, images, folder, *weights_file):
    given = {**weights, "input": images.permute(0, 2, 3, 1).contiguous()}
    save_file(given, folder / "given.safetensors")
    subprocess.run([RUN_MODEL, json.dumps(description), folder, *weights_file], check=True)
    with safe_open(folder / "output.safetensors", "pt") as file:
        return file.get_tensor("output"), {key: int(value) for key, value in file.metadata().items()}


def expect_same(net, images, output, counts):
    with FlopCounterMode(display=False) as flops:
        expected = net(images)
    torch.testing.assert_close(output, expected, rtol=1e-4, atol=1e-4)
    assert expected.std(dim=0).min() > 1e-3, "the output must depend on the image"
    assert counts["parameters"] == sum(parameter.numel() for parameter in net.parameters())
    assert counts["multiply_accumulates"] * 2 * len(images) == flops.get_total_flops()


def compare(description, make, folder, names=None):
    torch.manual_seed(0)
    net = make()
    images = torch.randn(6, 3, 64, 64)
    settle(net, images)
    ours = names(net) if names else {name: name for name in net.state_dict()}
    weights = {ours[name]: tensor for name, tensor in net.state_dict().items()}
    output, counts = run_ours(description, weights, images, folder)
    expect_same(net, images, output, counts)

    saved = torch.load(folder / "model.pth")
    assert list(saved) == list(weights)
    fresh = make().eval()
    fresh.load_state_dict({theirs: saved[name] for theirs, name in ours.items()}, strict=True)
    assert torch.equal(fresh(images), net(images))


@pytest.mark.parametrize("depth", [18, 50])
def test_resnet(depth, tmp_path):
    description = {"type": "ResNet", "depth": depth, "small_input": False, "num_class": 7}
    compare(
        description,
        lambda: torchvision.models.get_model(f"resnet{depth}", num_classes=7),
        tmp_path,
        resnet_names,
    )


@pytest.mark.parametrize("name", ["resnet34", "resnext50_32x4d", "mobilenet_v2"])
def test_torchvisions_own_names(name, tmp_path):
    description = {"type": f"torchvision_{name}", "num_classes": 7}
    compare(description, lambda: torchvision.models.get_model(name, num_classes=7), tmp_path)


@pytest.mark.parametrize("width", [1.0, 0.35, 1.4])
def test_mobilenet_v2(width, tmp_path):
    description = {"type": "MobileNetV2", "first_stride": 2, "width_mult": width, "num_classes": 7}
    compare(description, lambda: torchvision.models.mobilenet_v2(num_classes=7, width_mult=width), tmp_path)


class Gate(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.fc = nn.Sequential(
            nn.Linear(channels, 8, bias=False),
            nn.ReLU(),
            nn.Linear(8, channels, bias=False),
            nn.Hardsigmoid(),
        )

    def forward(self, x):
        return x * self.fc(x.mean((2, 3)))[:, :, None, None]


class GatedBlock(nn.Module):
    def __init__(self, channels, hidden):
        super().__init__()
        self.ir_block = nn.Sequential(
            *(nn.Conv2d(channels, hidden, 1, bias=False), nn.BatchNorm2d(hidden), nn.Hardswish()),
            *(nn.Conv2d(hidden, hidden, 5, padding=2, groups=hidden, bias=False), nn.BatchNorm2d(hidden)),
            *(
                Gate(hidden),
                nn.Hardswish(),
                nn.Conv2d(hidden, channels, 1, bias=False),
                nn.BatchNorm2d(channels),
            ),
        )

    def forward(self, x):
        return x + self.ir_block(x)


def test_mobilenet_v3(tmp_path):
    def make():
        stem = named(
            conv2d=nn.Conv2d(3, 16, 3, 16, 1, bias=False), batch_norm2d=nn.BatchNorm2d(16), act=nn.Hardswish()
        )
        head = nn.Sequential(
            nn.Flatten(), nn.Linear(16, 1024), nn.Hardswish(), nn.Dropout(), nn.Linear(1024, 7)
        )
        return named(
            features=nn.Sequential(stem, GatedBlock(16, 32)), pool=nn.AdaptiveAvgPool2d(1), classifier=head
        )

    rows = [[5, 32, 16, 1, 1, 1]]
    compare(
        {"type": "MobileNetV3Small", "special_stride": 16, "cfgs": rows, "num_classes": 7}, make, tmp_path
    )


def simple_cnn(channels=8):
    return named(
        conv1=nn.Conv2d(3, 32, 3, padding=1, bias=False),
        pool1=nn.MaxPool2d(2),
        blocks=nn.Sequential(
            nn.Sequential(
                nn.Conv2d(32, channels, 3, padding=1, bias=False), nn.BatchNorm2d(channels), nn.ReLU()
            )
        ),
        pool2=nn.MaxPool2d(2),
        conv2=nn.Conv2d(channels, 64, 3, padding=1, bias=False),
        global_conv=nn.Conv2d(64, 64, 16, bias=False),
        view=nn.Flatten(),
        fc=nn.Linear(64, 7),
    )


SIMPLE_CNN = {"type": "SimpleCnn", "blocks": 1, "channels": 8, "num_class": 7}


def test_simple_cnn(tmp_path):
    compare(SIMPLE_CNN, simple_cnn, tmp_path)


def test_pruned_weights_load_into_a_narrower_module(tmp_path):
    torch.manual_seed(0)
    net, images = simple_cnn(), torch.randn(6, 3, 64, 64)
    settle(net, images)
    mask = [1, 0, 0, 1, 1, 1, 0, 1]
    description = {**SIMPLE_CNN, "_arch_params": {"Prune": {"blocks.0.0.out_channels": mask}}}
    output, counts = run_ours(description, net.state_dict(), images, tmp_path)

    narrow = simple_cnn(sum(mask)).eval()
    narrow.load_state_dict(torch.load(tmp_path / "model.pth"), strict=True)
    expect_same(narrow, images, output, counts)
    net.blocks.register_forward_hook(lambda _module, _input, x: x * torch.tensor(mask)[:, None, None])
    torch.testing.assert_close(narrow(images), net(images), rtol=1e-5, atol=1e-5)
