"""Torch-Pruning on a model that vega has saved as a graph."""

import copy
import functools
from collections.abc import Callable
from typing import Any

import torch
import torch_pruning
from harness import Section
from torch import nn
from torch.nn import functional

Weights = dict[str, torch.Tensor]


def layer(node: Section, weights: Weights) -> nn.Module | Callable[..., torch.Tensor]:
    shape = weights.get(f"{node['name']}.weight", torch.empty(0)).shape
    match node["op"]:
        case "Conv":
            window = [node[key] for key in ("kernel", "stride", "padding", "dilation", "groups", "bias")]
            return nn.Conv2d(shape[1] * node["groups"], shape[0], *window)
        case "Linear":
            return nn.Linear(shape[1], shape[0], node["bias"])
        case "BatchNorm":
            return nn.BatchNorm2d(shape[0], node["eps"])
        case "Activation":
            return getattr(functional, node["kind"])
        case "Pool" if node["kind"] == "max":
            return nn.MaxPool2d(node["kernel"], node["stride"], node["padding"])
        case "AdaptiveAvgPool":
            return nn.AdaptiveAvgPool2d(node["size"])
        case "Reshape":
            return functools.partial(torch.flatten, start_dim=1)
        case "Dropout":
            return nn.Identity()
        case "Add":
            return torch.add
    raise ValueError(f"the peer has no {node['op']}")


class Network(nn.Module):
    def __init__(self, graph: Section, weights: Weights) -> None:
        super().__init__()
        self.graph = graph
        self.steps = {node["name"]: layer(node, weights) for node in graph["nodes"][1:]}
        self.layers = nn.ModuleList(step for step in self.steps.values() if isinstance(step, nn.Module))
        for name, tensor in self.weights().items():
            tensor.copy_(weights[name])
        self.eval()

    def weights(self) -> Weights:
        return {
            f"{name}.{key}": tensor
            for name, step in self.steps.items()
            if isinstance(step, nn.Module)
            for key, tensor in step.state_dict().items()
            if tensor.is_floating_point()
        }

    def sample(self) -> torch.Tensor:
        return torch.zeros(1, *self.graph["nodes"][0]["shape"])

    def values(self, images: torch.Tensor) -> Weights:
        values = {self.graph["nodes"][0]["name"]: images}
        for node in self.graph["nodes"][1:]:
            values[node["name"]] = self.steps[node["name"]](*(values[name] for name in node["inputs"]))
        return values

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.values(images)[self.graph["outputs"][0]]

    def multiply_accumulates(self) -> int:
        values = self.values(self.sample())
        layers = {name: step for name, step in self.steps.items() if isinstance(step, nn.Conv2d | nn.Linear)}
        return sum(values[name].numel() * step.weight[0].numel() for name, step in layers.items())

    def describe(self) -> Section:
        """The graph with the widths that the layers have now."""
        graph = copy.deepcopy(self.graph)
        values = self.values(self.sample())
        for node in graph["nodes"][1:]:
            step: Any = self.steps[node["name"]]
            node |= {
                key: getattr(step, key) for key in ("out_channels", "out_features", "groups") if key in node
            }
            if node["op"] == "Reshape":
                node["shape"] = list(values[node["name"]].shape[1:])
        return graph


def pruned(whole: Network, ratio: float) -> Network:
    network = Network(whole.graph, whole.weights())
    torch_pruning.pruner.BasePruner(
        network,
        network.sample(),
        importance=torch_pruning.importance.GroupMagnitudeImportance(p=2),
        pruning_ratio=ratio,
        ignored_layers=[network.steps[network.graph["outputs"][0]]],
    ).step()
    return network


def prune(whole: Network, keep_flops: float) -> Network:
    """By group magnitude, at the largest ratio that leaves at least `keep_flops`."""
    budget = keep_flops * whole.multiply_accumulates()
    low, high = 0.0, 1 - keep_flops / 2
    for _ in range(8):
        ratio = (low + high) / 2
        low, high = (ratio, high) if pruned(whole, ratio).multiply_accumulates() >= budget else (low, ratio)
    return pruned(whole, low)


def estimate_statistics(network: nn.Module, images: torch.Tensor) -> None:
    """Gives each batch norm the statistics that it meets after pruning."""
    for module in network.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.reset_running_stats()
            module.momentum = None
    with torch.no_grad():
        for batch in images.split(128):
            network.train()(batch)
    network.eval()
