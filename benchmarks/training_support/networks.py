"""The workloads' networks as PyTorch modules."""

import torch
import torchvision
from torch import nn

from training_support.workloads import CLASSES, Description


def conv(inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1) -> nn.Module:
    return nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)


def conv_norm(inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1) -> list[nn.Module]:
    return [conv(inputs, outputs, kernel, stride, groups), nn.BatchNorm2d(outputs)]


def relu() -> nn.Module:
    return nn.ReLU(inplace=True)


class Residual(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int, bottleneck: bool = False) -> None:
        super().__init__()
        self.outputs = 4 * width if bottleneck else width
        if bottleneck:
            inner = [*conv_norm(inputs, width, 1), relu(), *conv_norm(width, width, 3, stride)]
        else:
            inner = conv_norm(inputs, width, 3, stride)
        self.branch = nn.Sequential(*inner, relu(), *conv_norm(width, self.outputs, 1 if bottleneck else 3))
        fits = stride == 1 and inputs == self.outputs
        self.shortcut = nn.Identity() if fits else nn.Sequential(*conv_norm(inputs, self.outputs, 1, stride))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.branch(x).add_(self.shortcut(x)).relu_()


def resnet(
    inputs: int, depth: int, stages: int = 4, base_channel: int = 64, small_input: bool = True
) -> list[nn.Module]:
    layers = [*conv_norm(inputs, base_channel, *((3, 1) if small_input else (7, 2))), relu()]
    if not small_input:
        layers.append(nn.MaxPool2d(3, 2, 1))
    channels = base_channel
    for stage, blocks in enumerate({18: [2, 2, 2, 2], 20: [3, 3, 3, 2], 50: [3, 4, 6, 3]}[depth][:stages]):
        for index in range(blocks):
            block = Residual(channels, base_channel << stage, 2 if stage and not index else 1, depth >= 50)
            layers.append(block)
            channels = block.outputs
    return [*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, CLASSES)]


def simple_cnn(inputs: int, blocks: int, channels: int) -> list[nn.Module]:
    layers = [conv(inputs, 32, 3), nn.MaxPool2d(2)]
    for index in range(blocks):
        layers += [*conv_norm(channels if index else 32, channels, 3), relu()]
    layers += [nn.MaxPool2d(2), conv(channels, 64, 3), nn.Conv2d(64, 64, 8, bias=False)]
    return [*layers, nn.Flatten(), nn.Linear(64, CLASSES)]


def mlp(inputs: int, hidden: list[int]) -> list[nn.Module]:
    layers: list[nn.Module] = []
    for width in hidden:
        layers += [nn.Linear(inputs, width), relu()]
        inputs = width
    return [*layers, nn.Linear(inputs, CLASSES)]


def mobilenet(first_stride: int) -> list[nn.Module]:
    network = torchvision.models.MobileNetV2(CLASSES)
    network.features[0][0].stride = (first_stride, first_stride)
    return [network]


def layers_of(description: Description, sample: torch.Tensor) -> list[nn.Module]:
    settings = {key: value for key, value in description.items() if key != "type"}
    inputs = sample.shape[1]
    match description["type"]:
        case "ResNet":
            return resnet(inputs, **settings)
        case "SimpleCnn":
            return simple_cnn(inputs, **settings)
        case "MobileNetV2":
            return mobilenet(**settings)
        case "Mlp":
            return ([nn.Flatten()] if sample.dim() > 2 else []) + mlp(sample[0].numel(), **settings)
        case "ConvBnRelu":
            sizes = (settings.get(key, 1) for key in ("C_out", "kernel_size", "stride", "groups"))
            return [*conv_norm(inputs, *sizes), relu()]
        case "BasicBlock":
            return [Residual(inputs, settings["outchannel"], settings["stride"])]
        case "MaxPool2d":
            return [nn.MaxPool2d(**settings)]
        case "AdaptiveAvgPool2d":
            return [nn.AdaptiveAvgPool2d(1)]
    raise ValueError(f"the peer has no {description['type']}")


def build(description: Description, shape: list[int]) -> nn.Module:
    parts = [description[name] for name in description.get("modules", [])] or [description]
    network = nn.Sequential()
    for part in parts:
        with torch.no_grad():
            sample = network.eval()(torch.zeros(1, *shape))
        network.extend(layers_of(part, sample))
    return network.train()
