"""Reading pages with an encoder: long pages, windows and cached vectors."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer

from language.messages import Refused, message
from training.jobs import Page
from training.neural.hardware import Budget, must_fit
from training.neural.hub import Source
from training.neural.windows import (
    GPU_TOKENS,
    WINDOW,
    Windows,
    cut_into_windows,
    page_vectors,
    window_size,
)
from training.preparation import passages, prepare
from training.workspace import Workspace

_WORDS_TO_A_SUMMARY = 350
_FEWEST_SUMMARY_TOKENS = 32


class Reader:
    """The weights are loaded only if a page's vector is not in the cache."""

    def __init__(self, workspace: Workspace, source: Source) -> None:
        self._workspace = workspace
        self.source = source
        self.config = source.load(AutoConfig)
        if self.config.is_encoder_decoder:
            raise Refused(
                "“%(name)s” writes text. Choose an encoder, such as a BERT model.", name=source.name
            )
        self.budget = Budget(GPU_TOKENS, workspace)

    @cached_property
    def tokenizer(self) -> Any:
        return self.source.load(AutoTokenizer)

    @cached_property
    def frozen(self) -> Any:
        return self._load(self._workspace.hardware.dtype)

    @cached_property
    def tunable(self) -> Any:
        """In float32, which is what training updates, whatever precision it computes in."""
        return self._load(torch.float32)

    @must_fit()
    def _load(self, dtype: torch.dtype) -> Any:
        return self.source.load(AutoModel, dtype=dtype).to(self._workspace.hardware.device).eval()

    def windows(self, pages: Sequence[Page]) -> list[Windows]:
        return self._workspace.remember("windows", pages, lambda new: self._cut(self._read(new)))

    def vectors(self, pages: Sequence[Page]) -> np.ndarray:
        """The frozen encoder's mean token vector for each page."""
        return np.stack(self._workspace.remember("vectors", pages, self._vectors))

    def _vectors(self, texts: list[str]) -> list[np.ndarray]:
        workspace, hardware = self._workspace, self._workspace.hardware

        def compute(new: list[str]) -> Iterator[tuple[str, bytes]]:
            workspace.progress(message("Loading the encoder"))
            vectors = page_vectors(self.frozen, self._cut(new), hardware, self.budget)
            stage = workspace.progress(message("Reading the pages"), len(new))
            return zip(new, (vector.tobytes() for vector in stage.over(vectors)), strict=True)

        # The key is the prepared text itself, so a change of preparation finds nothing stale.
        is_whole = workspace.setup.long_pages == "whole"
        scope = ["vector", self.source.revision, is_whole, hardware.device, hardware.precision]
        found = workspace.cache.fetch(scope, self._read(texts), compute)
        return [np.frombuffer(vector, dtype=np.float32) for vector in found]

    def _read(self, texts: list[str]) -> list[str]:
        """What the encoder is given of each text."""
        prepared = [prepare(text) for text in texts]
        if self._workspace.setup.long_pages != "summary":
            return prepared
        long = [i for i, windows in enumerate(self._cut_whole(prepared)) if len(windows) > 1]
        summariser = self._workspace.seq2seq(self._workspace.setup.summariser)
        for index in self._workspace.progress(message("Summarising"), len(long)).over(long):
            # A summariser's own input is limited, so each passage gets a share of the window.
            parts = list(passages(texts[index], _WORDS_TO_A_SUMMARY))
            tokens = max(_FEWEST_SUMMARY_TOKENS, WINDOW // max(2, len(parts)))
            summaries = summariser.generate(parts, prompt="summarize: ", most_tokens=tokens)
            prepared[index] = prepare(" ".join(summaries))
            if not prepared[index]:
                raise Refused("The summarising model wrote nothing for a page. Choose another.")
        return prepared

    def _cut(self, prepared: list[str]) -> list[Windows]:
        most = None if self._workspace.setup.long_pages == "whole" else 1
        return [windows[:most] for windows in self._cut_whole(prepared)]

    def _cut_whole(self, prepared: list[str]) -> list[Windows]:
        return cut_into_windows(self.tokenizer, prepared, window_size(self.tokenizer, self.config))
