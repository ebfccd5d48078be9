"""The one training loop: for small heads, fine-tuning and pretraining alike."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from training.neural.hardware import Budget, Hardware, must_fit

# The mean loss of the items at these positions.
Loss = Callable[[np.ndarray], torch.Tensor]

_WARM_UP = 0.1


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """`is_gentle` suits a pretrained model: warm-up, linear decay and clipped gradients."""

    items: int
    epochs: int
    batch_size: int
    weight_decay: float
    seed: int
    is_gentle: bool = False

    @property
    def steps_in_epoch(self) -> int:
        # Batches share out the remainder, as batch normalisation cannot take one item alone.
        return max(1, round(self.items / self.batch_size))

    @property
    def steps(self) -> int:
        return self.epochs * self.steps_in_epoch

    def batches(self) -> Iterator[np.ndarray]:
        random = np.random.default_rng(self.seed)
        for _ in range(self.epochs):
            yield from np.array_split(random.permutation(self.items), self.steps_in_epoch)

    def pace(self, step: int) -> float:
        """The share of the full learning rate that this step takes."""
        warm = int(_WARM_UP * self.steps)
        return min((step + 1) / (warm + 1), (self.steps - step) / (self.steps - warm))


class Loop:
    """AdamW over modules that each have their own learning rate."""

    def __init__(
        self, rates: Sequence[tuple[torch.nn.Module, float]], schedule: Schedule, hardware: Hardware
    ) -> None:
        self._rates, self._schedule, self._hardware = rates, schedule, hardware
        groups = [{"params": list(module.parameters()), "lr": rate} for module, rate in rates]
        self.optimizer = torch.optim.AdamW(groups, weight_decay=schedule.weight_decay, fused=True)
        self._parameters = [p for module, _ in rates for p in module.parameters()]
        # Only float16 needs its loss scaled.
        self._scaler = torch.GradScaler(hardware.device, enabled=hardware.dtype == torch.float16)
        self._budget: Budget | None = None
        self._shapes: Sequence[tuple[int, int]] = []

    def within(self, budget: Budget, shapes: Sequence[tuple[int, int]]) -> "Loop":
        """Take each batch in parts that fit, given each item's rows and length.

        The parts' gradients add up to the whole batch's, so memory changes nothing that is learnt.
        """
        self._budget, self._shapes = budget, shapes
        return self

    def run(self, loss: Loss, start: int = 0) -> Iterator[int]:
        """Train from step `start`, yielding the number of steps done after each."""
        for step, batch in enumerate(self._schedule.batches()):
            if step < start:
                continue
            if self._budget:
                self._budget.attempt(partial(self._accumulate, loss, batch))
            else:
                self._accumulate(loss, batch)
            self._update(step)
            yield step + 1
        self.optimizer.zero_grad()

    def _accumulate(self, loss: Loss, batch: np.ndarray) -> None:
        self.optimizer.zero_grad()
        parts = [batch]
        if self._budget:
            parts = [batch[part] for part in self._budget.batches([self._shapes[i] for i in batch])]
        for part in parts:
            with self._hardware.mixed_precision():
                value = loss(part) * (len(part) / len(batch))
            self._scaler.scale(value).backward()

    @must_fit()
    def _update(self, step: int) -> None:
        if self._schedule.is_gentle:
            for group, (_, rate) in zip(self.optimizer.param_groups, self._rates, strict=True):
                group["lr"] = rate * self._schedule.pace(step)
            self._scaler.unscale_(self.optimizer)
            torch.nn.utils.clip_grad_norm_(self._parameters, 1.0)
        self._scaler.step(self.optimizer)
        self._scaler.update()


def training_budget(hardware: Hardware) -> int:
    # A CPU gives no warning before its memory runs out, and gains nothing from large batches.
    return 32768 if hardware.is_gpu else 1024


def encoder_rate(width: int) -> float:
    """BERT-base's usual 2e-5, raised in proportion for a narrower encoder."""
    return 2e-5 * 768 / width
