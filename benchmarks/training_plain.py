"""The plain way: float32, every window padded to 512, stock modules, nothing kept or shared.

These learners go through Miyar's evaluator, so both sides have the same folds, windows and grid.
"""

from collections.abc import Callable, Iterator, Sequence
from copy import copy, deepcopy
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import torch
from sklearn.decomposition import PCA
from torch import nn
from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

from training.jobs import Page
from training.learners.base import Settings
from training.learners.fine_tuned import CLASSIFIER_RATE, FineTuned
from training.learners.reduced import ReducedHead
from training.neural import heads
from training.neural.loop import encoder_rate
from training.neural.windows import WINDOW
from training.preparation import prepare
from training.splits import Cut
from training.workspace import Workspace

BATCH = 16


def padded(workspace: Workspace, pages: Sequence[Page]) -> list[torch.Tensor]:
    """Each page's token ids and mask, as (2, windows, 512)."""

    def cut(texts: list[str]) -> Iterator[torch.Tensor]:
        tokenizer = AutoTokenizer.from_pretrained(workspace.setup.encoder)
        options = {"padding": "max_length", "max_length": WINDOW, "truncation": True}
        for text in texts:
            rows = tokenizer(prepare(text), return_overflowing_tokens=True, **options)
            yield torch.tensor([rows["input_ids"], rows["attention_mask"]])

    return workspace.remember("padded", pages, cut)


def load(workspace: Workspace) -> Any:
    return AutoModel.from_pretrained(workspace.setup.encoder).to(workspace.hardware.device)


def mean_vectors(model: Any, pages: Sequence[torch.Tensor], at_once: int) -> torch.Tensor:
    ids, mask = torch.cat(list(pages), dim=1).to(model.device)
    sums = torch.cat(
        [
            (model(input_ids=some, attention_mask=real)[0] * real[:, :, None]).sum(dim=1)
            for some, real in zip(ids.split(at_once), mask.split(at_once), strict=True)
        ]
    )
    sizes = [page.shape[1] for page in pages]
    parts = zip(sums.split(sizes), mask.split(sizes), strict=True)
    return torch.stack([part.sum(dim=0) / real.sum() for part, real in parts])


@torch.no_grad()
def encode(model: Any, pages: Sequence[torch.Tensor]) -> np.ndarray:
    return mean_vectors(model.eval(), pages, BATCH).cpu().numpy()


def frozen_vectors(workspace: Workspace, pages: Sequence[Page]) -> np.ndarray:
    def compute(texts: list[str]) -> np.ndarray:
        return encode(load(workspace), padded(workspace, [Page(id="", text=t) for t in texts]))

    return np.stack(workspace.remember("plain vectors", pages, compute))


def batches(count: int, size: int) -> Sequence[torch.Tensor]:
    return torch.randperm(count).tensor_split(max(1, round(count / size)))


@dataclass
class PlainHead(ReducedHead):
    pca_: PCA = field(init=False)
    network_: nn.Module = field(init=False)

    def features(self, pages: Sequence[Page]) -> np.ndarray:
        return frozen_vectors(self.workspace, pages)

    def search(self, cut: Cut, grid: list[Settings], tick: Callable[[float], None]) -> list[Self]:
        return [copy(self).fit(cut, int(one["components"]), int(one["layers"])) for one in grid]

    def fit(self, cut: Cut, components: int, layers: int) -> Self:
        torch.manual_seed(self.random_state)
        self.pca_ = PCA(components, random_state=self.random_state).fit(self.features(cut.train))
        x, held_out = self._reduced(cut.train), self._reduced(cut.held_out)
        y, held_out_y = (torch.tensor(self.classes_of(part)) for part in (cut.train, cut.held_out))
        linears = [nn.Linear(n, heads.WIDTH) for n in [components] + [heads.WIDTH] * (layers - 1)]
        blocks = [
            nn.Sequential(one, nn.BatchNorm1d(heads.WIDTH), nn.LeakyReLU()) for one in linears
        ]
        self.network_ = network = nn.Sequential(*blocks, nn.Linear(heads.WIDTH, 2))
        optimizer = torch.optim.AdamW(network.parameters(), heads.LEARNING_RATE, weight_decay=0)
        losses: list[float] = []
        for epoch in range(self.epochs):
            network.train()
            for batch in batches(len(x), self.batch_size):
                penalty = heads.L1 * sum(one.weight.abs().sum() for one in linears)
                optimizer.zero_grad()
                (nn.functional.cross_entropy(network(x[batch]), y[batch]) + penalty).backward()
                optimizer.step()
            losses.append(nn.functional.cross_entropy(network.eval()(held_out), held_out_y).item())
            if np.argmin(losses) == epoch:
                self.network_ = deepcopy(network)
            elif epoch - np.argmin(losses) == self.patience:
                break
        return self

    def decision_function(self, pages: Sequence[Page]) -> np.ndarray:
        return self.network_(self._reduced(pages)).detach().numpy()

    def _reduced(self, pages: Sequence[Page]) -> torch.Tensor:
        return torch.from_numpy(self.pca_.transform(self.features(pages)))


@dataclass
class PlainFineTuned(FineTuned):
    def prepare(self, pages: Sequence[Page]) -> None:
        padded(self.workspace, pages)

    def features(self, pages: Sequence[Page]) -> np.ndarray:
        return frozen_vectors(self.workspace, pages)

    def search(self, cut: Cut, grid: list[Settings], tick: Callable[[float], None]) -> list[Self]:
        torch.manual_seed(self.random_state)
        pages, encoder = padded(self.workspace, cut.train), load(self.workspace).train()
        y = torch.tensor(self.classes_of(cut.train), device=encoder.device)
        classifier = nn.Linear(encoder.config.hidden_size, 2, device=encoder.device)
        for parameter in classifier.parameters():
            nn.init.zeros_(parameter)
        groups = [
            {"params": encoder.parameters(), "lr": encoder_rate(encoder.config.hidden_size)},
            {"params": classifier.parameters(), "lr": CLASSIFIER_RATE},
        ]
        optimizer = torch.optim.AdamW(groups, weight_decay=self.weight_decay)
        steps = [batch for _ in range(self.epochs) for batch in batches(len(y), self.batch_size)]
        pace = get_linear_schedule_with_warmup(optimizer, len(steps) // 10, len(steps))
        for batch in steps:
            vectors = mean_vectors(encoder, [pages[index] for index in batch], at_once=4 * BATCH)
            nn.functional.cross_entropy(classifier(vectors), y[batch]).backward()
            nn.utils.clip_grad_norm_([*encoder.parameters(), *classifier.parameters()], 1.0)
            optimizer.step()
            pace.step()
            optimizer.zero_grad()
        learner = copy(self)
        learner.encoder_ = encoder
        learner.weight_, learner.bias_ = (p.detach().cpu().numpy() for p in classifier.parameters())
        return [learner]

    def decision_function(self, pages: Sequence[Page]) -> np.ndarray:
        return encode(self.encoder_, padded(self.workspace, pages)) @ self.weight_.T + self.bias_
