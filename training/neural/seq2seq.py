"""Translating, paraphrasing and summarising with a local sequence-to-sequence model."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer

from language.messages import Message
from training.neural.hardware import Budget, must_fit
from training.neural.hub import Source
from training.neural.windows import window_size
from training.workspace import Workspace

_PROMPTED = frozenset({"t5", "mt5", "umt5", "longt5"})
# What a Marian model with several target languages is told to write.
_MARIAN_CODES = {"ar": ">>ara<<", "en": ">>eng<<", "de": ">>deu<<"}
_LONGEST_INPUT = 1024
_TEXTS_AT_ONCE = 128


class Seq2Seq:
    """Decoding is greedy, so that a text has one result, which can be cached."""

    def __init__(self, workspace: Workspace, source: Source) -> None:
        self._workspace = workspace
        self._source = source
        self._config = source.load(AutoConfig)
        self._budget = Budget(16384 if workspace.hardware.is_gpu else 2048, workspace)
        # T5 models overflow in float16.
        has_bfloat16 = workspace.hardware.dtype == torch.bfloat16
        self._dtype = torch.bfloat16 if has_bfloat16 else torch.float32

    @cached_property
    def _tokenizer(self) -> Any:
        return self._source.load(AutoTokenizer)

    @cached_property
    @must_fit()
    def _model(self) -> Any:
        model = self._source.load(AutoModelForSeq2SeqLM, dtype=self._dtype)
        return model.to(self._workspace.hardware.device).eval()

    def generate(
        self,
        texts: list[str],
        stage: Message | None = None,
        *,
        prompt: str,
        language: str = "",
        most_tokens: int = 0,
    ) -> list[str]:
        """`prompt` is for a model that takes instructions, and `language` the one to write in."""

        def compute(new: list[str]) -> Iterator[tuple[str, bytes]]:
            prefix = self._prefix(prompt, language)
            progress = self._workspace.progress(stage, len(new)) if stage else None
            new = sorted(new, key=len, reverse=True)
            for start in range(0, len(new), _TEXTS_AT_ONCE):
                some = new[start : start + _TEXTS_AT_ONCE]
                work = partial(self._write, [prefix + text for text in some], most_tokens)
                yield from zip(some, map(str.encode, self._budget.attempt(work)), strict=True)
                if progress:
                    progress.advance(len(some))

        scope = ["seq2seq", self._source.revision, str(self._dtype), prompt, language, most_tokens]
        return [text.decode() for text in self._workspace.cache.fetch(scope, texts, compute)]

    def _prefix(self, prompt: str, language: str) -> str:
        if self._config.model_type in _PROMPTED:
            return prompt
        code = _MARIAN_CODES.get(language)
        return (
            f"{code} " if code in getattr(self._tokenizer, "supported_language_codes", []) else ""
        )

    @torch.inference_mode()
    def _write(self, texts: list[str], most_tokens: int) -> list[str]:
        limit = window_size(self._tokenizer, self._config, _LONGEST_INPUT)
        rows = self._tokenizer(texts, truncation=True, max_length=limit)["input_ids"]
        # A limit for each text, not for its batch, so that its result is its own.
        limits = [min(most_tokens or 2 * len(row) + 8, limit - 1) for row in rows]
        written = [""] * len(rows)
        for batch in self._budget.batches([(1, len(row)) for row in rows]):
            inputs = self._tokenizer.pad(
                {"input_ids": [rows[i] for i in batch]}, return_tensors="pt"
            )
            outputs = self._model.generate(
                **inputs.to(self._model.device),
                max_new_tokens=max(limits[index] for index in batch),
                min_length=0,
                num_beams=1,
                do_sample=False,
            )
            for index, output in zip(batch, outputs.tolist(), strict=True):
                tokens = output[: limits[index] + 1]
                written[index] = self._tokenizer.decode(tokens, skip_special_tokens=True).strip()
        return written
