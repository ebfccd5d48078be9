"""Small networks of (linear, batch norm, leaky ReLU) layers, a whole grid of them at once.

The heads are stacked, so one matrix product serves them all. They share no weight and AdamW
treats each weight alone, so each learns just what it would have learnt by itself.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from training.neural.hardware import Hardware, one_thread
from training.neural.loop import Loop, Schedule

WIDTH = 64
LEARNING_RATE = 1e-3
L1 = 1e-4
SLOPE = 0.01
_EPSILON = 1e-5


class Head(NamedTuple):
    """A trained head, with its batch norms folded into its linear layers."""

    first: np.ndarray
    hidden: np.ndarray
    biases: np.ndarray
    last: np.ndarray
    offsets: np.ndarray

    def logits(self, x: np.ndarray) -> np.ndarray:
        for weight, bias in zip([self.first, *self.hidden], self.biases, strict=True):
            x = x @ weight.T + bias
            x = np.maximum(x, SLOPE * x)
        return x @ self.last.T + self.offsets


class Task(NamedTuple):
    """One head's depth, and the pages as it sees them."""

    layers: int
    train: np.ndarray
    held_out: np.ndarray


class Stack(nn.Module):
    """Tensors are (head, feature, page). Deepest first, so each layer serves a leading slice."""

    def __init__(self, tasks: Sequence[Task], classes: int, seed: int) -> None:
        super().__init__()
        random = torch.Generator().manual_seed(seed)

        def drawn(*shape: int) -> torch.Tensor:
            return (torch.rand(shape, generator=random) * 2 - 1) / shape[-1] ** 0.5

        self.tasks = tasks
        first = torch.zeros(len(tasks), WIDTH, max(task.train.shape[1] for task in tasks))
        for weight, task in zip(first, tasks, strict=True):
            weight[:, : task.train.shape[1]] = drawn(WIDTH, task.train.shape[1])
        served = [sum(task.layers > layer for task in tasks) for layer in range(tasks[0].layers)]
        weights = [first, *(drawn(n, WIDTH, WIDTH) for n in served[1:])]
        scales = [torch.ones(n, WIDTH, 1) for n in served]
        shifts = [torch.zeros(n, WIDTH, 1) for n in served]
        ends = [torch.zeros(len(tasks), classes, WIDTH), torch.zeros(len(tasks), classes, 1)]
        parts = [*weights, *scales, *shifts, *ends]
        # One parameter: at this size an optimiser's time goes by the tensor, not by the weight.
        self.flat = nn.Parameter(torch.cat([part.flatten() for part in parts]))
        self._shapes = [part.shape for part in parts]
        penalised = sum(weight.numel() for weight in weights)
        self.flat.register_post_accumulate_grad_hook(partial(_add_l1, penalised))

    def _unpack(self) -> tuple[Iterable[tuple[torch.Tensor, ...]], torch.Tensor, torch.Tensor]:
        """Each layer's weight, scale and shift, and then the classifier's weight and offsets."""
        pieces = self.flat.split([shape.numel() for shape in self._shapes])
        *parts, last, offsets = map(torch.Tensor.view, pieces, self._shapes)
        depth = self.tasks[0].layers
        return (tuple(parts[layer::depth]) for layer in range(depth)), last, offsets

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        layers, last, offsets = self._unpack()
        finished = []
        for weight, scale, shift in layers:
            if len(weight) < len(x):
                x, shallow = x.split([len(weight), len(x) - len(weight)])
                finished.append(shallow)
            # Over the last axis, which is the pages, layer_norm is a batch norm.
            normal = functional.layer_norm(weight.bmm(x), x.shape[-1:], eps=_EPSILON)
            x = functional.leaky_relu(shift.addcmul(scale, normal), SLOPE)
        return offsets.baddbmm(last, torch.cat([x, *reversed(finished)]))

    @torch.no_grad()
    def heads(self, x: torch.Tensor) -> list[Head]:
        """The heads as they stand, normalising by the statistics of all the training pages `x`."""
        layers, last, offsets = self._unpack()
        weights, biases = [], []
        for weight, scale, shift in layers:
            x = weight.bmm(x[: len(weight)])
            mean = x.mean(dim=2, keepdim=True)
            x = x - mean
            factor = scale * (x.square().mean(dim=2, keepdim=True) + _EPSILON).rsqrt()
            weights.append((weight * factor).numpy())
            biases.append((shift - mean * factor)[:, :, 0].numpy())
            x = functional.leaky_relu(shift.addcmul(x, factor), SLOPE)
        return [
            Head(
                first=weights[0][index, :, : task.train.shape[1]].copy(),
                hidden=np.array([weight[index] for weight in weights[1 : task.layers]]),
                biases=np.array([bias[index] for bias in biases[: task.layers]]),
                last=last[index].detach().numpy().copy(),
                offsets=offsets[index, :, 0].detach().numpy().copy(),
            )
            for index, task in enumerate(self.tasks)
        ]


def _add_l1(count: int, flat: torch.Tensor) -> None:
    """Add the gradient of the L1 penalty on the first `count` weights."""
    if flat.grad is not None:
        flat.grad[:count].add_(flat.detach()[:count].sign(), alpha=L1)


def train_heads(
    tasks: Sequence[Task],
    y: np.ndarray,
    held_out_y: np.ndarray,
    schedule: Schedule,
    patience: int | None,
    tick: Callable[[float], None],
) -> list[Head]:
    """Each task's head at its best epoch or, with no `patience`, at its last."""
    order = sorted(range(len(tasks)), key=lambda index: -tasks[index].layers)
    stack = Stack([tasks[index] for index in order], int(y.max()) + 1, schedule.seed)
    x = torch.zeros(len(tasks), len(y), max(task.train.shape[1] for task in tasks))
    for rows, task in zip(x, stack.tasks, strict=True):
        rows[:, : task.train.shape[1]] = torch.from_numpy(task.train)
    labels = torch.from_numpy(y)

    def loss(positions: np.ndarray) -> torch.Tensor:
        batch = torch.from_numpy(positions)
        logits = stack(x.index_select(1, batch).mT)
        losses = functional.cross_entropy(logits, labels[batch].expand(len(tasks), -1))
        return losses * len(tasks)

    watchers = [_EarlyStop(task.held_out, held_out_y, patience) for task in stack.tasks]
    with one_thread():
        for step in Loop([(stack, LEARNING_RATE)], schedule, Hardware()).run(loss):
            if step % schedule.steps_in_epoch:
                continue
            tick(1 / schedule.epochs)
            if patience is None and step < schedule.steps:
                continue
            for watcher, head in zip(watchers, stack.heads(x.mT), strict=True):
                watcher.see(head)
            if all(watcher.has_stopped for watcher in watchers):
                break
    return [watchers[order.index(index)].best for index in range(len(tasks))]


class _EarlyStop:
    best: Head

    def __init__(self, x: np.ndarray, y: np.ndarray, patience: int | None) -> None:
        self._x, self._y, self._patience = x, torch.from_numpy(y), patience
        self._least: float | None = None
        self._waited = 0

    @property
    def has_stopped(self) -> bool:
        return self._waited == self._patience

    def see(self, head: Head) -> None:
        if self.has_stopped:
            return
        loss = functional.cross_entropy(torch.from_numpy(head.logits(self._x)), self._y).item()
        self._waited += 1
        if self._least is None or loss < self._least:
            self.best, self._least, self._waited = head, loss, 0
