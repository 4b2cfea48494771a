"""Files that PyTorch and timm write, in each of their forms, must give the outputs that they do."""

import copy
import subprocess

import pytest
import timm
import torch
import torchvision
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from test_networks import SIMPLE_CNN, run_ours, settle, simple_cnn


def expect_outputs(description, file, net, images, folder):
    output, _ = run_ours(description, {}, images, folder, file)
    with torch.no_grad():
        torch.testing.assert_close(output, net(images), rtol=1e-4, atol=1e-4)


def as_checkpoint(net):
    optimizer = torch.optim.Adam(net.parameters())
    schedule = torch.optim.lr_scheduler.MultiStepLR(optimizer, [3, 5])
    state = copy.deepcopy(net.state_dict())
    sum(parameter.sum() for parameter in net.parameters()).backward()
    optimizer.step()
    net.load_state_dict(state)
    return {"epoch": 3, "net": state, "optimizer": optimizer.state_dict(), "schedule": schedule.state_dict()}


def as_views(net):
    """Every tensor is a strided part of one storage."""
    floats = {name: tensor for name, tensor in net.state_dict().items() if tensor.is_floating_point()}
    whole = torch.cat([tensor.flatten() for tensor in floats.values()]).repeat_interleave(2)[::2]
    parts = whole.split([tensor.numel() for tensor in floats.values()])
    return {name: part.view(floats[name].shape) for name, part in zip(floats, parts, strict=True)}


FORMS = {
    "plain": lambda net: net.state_dict(),
    "parameters": lambda net: net.state_dict(keep_vars=True),
    "channels_last": lambda net: net.to(memory_format=torch.channels_last).state_dict(),
    "data_parallel": lambda net: {f"module.{name}": tensor for name, tensor in net.state_dict().items()},
    "checkpoint": as_checkpoint,
    "views": as_views,
}


@pytest.fixture
def small():
    torch.manual_seed(0)
    net, images = simple_cnn(), torch.randn(3, 3, 64, 64)
    settle(net, images)
    return net, images


@pytest.mark.parametrize(("zipped", "protocol"), [(True, 2), (True, 5), (False, 2)])
@pytest.mark.parametrize("form", FORMS)
def test_forms_of_pth(form, zipped, protocol, small, tmp_path):
    net, images = small
    file = tmp_path / "weights.pth"
    torch.save(FORMS[form](net), file, pickle_protocol=protocol, _use_new_zipfile_serialization=zipped)
    expect_outputs(SIMPLE_CNN, file, net, images, tmp_path)


@pytest.mark.parametrize("save", [torch.save, save_file])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_other_floats_are_widened_exactly(dtype, save, small, tmp_path):
    net, images = small
    net.fc.bias.data[:3] = torch.tensor([3e-8, -6e-6, 65000])
    save(net.to(dtype).state_dict(), tmp_path / "weights")
    run_ours(SIMPLE_CNN, {}, images, tmp_path, tmp_path / "weights")
    for name, tensor in torch.load(tmp_path / "model.pth").items():
        assert not tensor.is_floating_point() or torch.equal(tensor, net.state_dict()[name].float()), name


def test_a_whole_model_is_refused(small, tmp_path, capfd):
    net, images = small
    torch.save(net, tmp_path / "whole.pth")
    with pytest.raises(subprocess.CalledProcessError):
        run_ours(SIMPLE_CNN, {}, images, tmp_path, tmp_path / "whole.pth")
    assert "save model.state_dict()" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("make", "description"),
    [
        (torchvision.models.resnet50, {"type": "ResNet", "depth": 50, "small_input": False}),
        (lambda **k: timm.create_model("mobilenetv2_100", **k), {"type": "torchvision_mobilenet_v2"}),
    ],
)
def test_foreign_names(make, description, tmp_path):
    torch.manual_seed(0)
    net, images = make(num_classes=7), torch.randn(6, 3, 64, 64)
    settle(net, images)
    torch.save(net.state_dict(), tmp_path / "weights.pth")
    expect_outputs({**description, "num_classes": 7}, tmp_path / "weights.pth", net, images, tmp_path)


@pytest.mark.parametrize(
    "description", [{"type": "torchvision_resnet18"}, {"type": "ResNet", "depth": 18, "small_input": False}]
)
def test_timms_published_resnet(description, tmp_path):
    file = hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")
    net = timm.create_model("resnet18").eval()
    net.load_state_dict(load_file(file))
    images = torch.randn(2, 3, 224, 224, generator=torch.Generator().manual_seed(0))
    expect_outputs({**description, "num_classes": 1000}, file, net, images, tmp_path)
