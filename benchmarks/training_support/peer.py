"""PyTorch's side, in a process of its own. Each line of stdin is a request, and is answered on stdout.

All modes keep their data in memory, write no checkpoint and log nothing.
  plain     the default memory layout and optimizer
  tuned     channels-last and the fused optimizer; for validation, batch norm folded into the convolutions
  compiled  tuned, under torch.compile; for validation, with frozen weights
"""

import json
import os
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
import torch._inductor.config
from torch.fx.experimental.optimization import fuse
from torch.nn.parallel import DistributedDataParallel

from training_support.networks import build
from training_support.workloads import CLASSES, SEARCH_EPOCHS, SGD, Workload


class Loop:
    def __init__(self, workload: Workload, mode: str) -> None:
        self.workload = workload
        self.fused = mode != "plain"
        layout = torch.channels_last if self.fused and len(workload.shape) == 3 else torch.contiguous_format
        count = workload.batch_size * workload.batches
        self.x = torch.empty(count, *workload.shape, memory_format=layout).normal_()
        self.y = torch.randint(CLASSES, (count,))
        self.network: Any = build(workload.model, workload.shape)
        self.parameter_count = sum(weight.numel() for weight in self.network.parameters())
        if workload.work == "validation":
            self.network = fuse(self.network.eval()) if self.fused else self.network.eval()
        self.network.to(memory_format=layout)
        if workload.ranks > 1:
            self.network = DistributedDataParallel(
                self.network, forward_sync_buffers=False, gradient_as_bucket_view=True, static_graph=True
            )
        self.forward: Callable[..., torch.Tensor] = self.network
        self.loss: Callable[..., torch.Tensor] = lambda x, y: torch.nn.functional.cross_entropy(
            self.network(x), y
        )
        if mode == "compiled":
            torch._inductor.config.freezing = workload.work == "validation"
            self.forward, self.loss = torch.compile(self.forward), torch.compile(self.loss)
        self.start(SGD)

    def start(self, settings: dict[str, Any]) -> None:
        self.optimizer = torch.optim.SGD(self.network.parameters(), **settings, fused=self.fused)

    def train(self, batches: int) -> None:
        for rows in torch.randperm(len(self.y)).split(self.workload.batch_size)[:batches]:
            self.optimizer.zero_grad()
            self.loss(self.x[rows], self.y[rows]).backward()
            self.optimizer.step()

    def validate(self, batches: int) -> float:
        size = self.workload.batch_size
        with torch.inference_mode():
            pairs = zip(self.x.split(size)[:batches], self.y.split(size), strict=False)
            return float(sum((self.forward(x).argmax(1) == y).sum() for x, y in pairs))

    def search(self, trials: list[dict[str, float]], batches: int) -> None:
        """One module serves all trials, so that it is compiled only once."""
        for settings in trials:
            for layer in self.network.modules():
                getattr(layer, "reset_parameters", lambda: None)()
            self.start(settings)
            for _ in range(SEARCH_EPOCHS):
                self.train(batches)
                self.validate(max(batches // 8, 1))

    def run(self, batches: int, trials: list[dict[str, float]]) -> None:
        if self.workload.work == "search":
            self.search(trials or [SGD], batches)
        elif self.workload.work == "validation":
            self.validate(batches)
        else:
            self.train(batches)


def main() -> None:
    workload = Workload(**json.loads(sys.argv[1]))
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    if workload.ranks > 1:
        rank = int(os.environ["RANK"])
        torch.distributed.init_process_group(
            "gloo", os.environ["MEETING"], world_size=workload.ranks, rank=rank
        )
    torch.set_flush_denormal(True)
    loops: dict[str, Loop] = {}
    for line in sys.stdin:
        request = json.loads(line)
        if request["mode"] not in loops:
            loops[request["mode"]] = Loop(workload, request["mode"])
            loops[request["mode"]].run(1, [])
        loop = loops[request["mode"]]
        start = time.perf_counter()
        loop.run(request["batches"], request["trials"])
        print(
            json.dumps({"seconds": time.perf_counter() - start, "parameters": loop.parameter_count}),
            flush=True,
        )


if __name__ == "__main__":
    main()
