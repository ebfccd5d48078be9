"""A frozen encoder's vector for each sentence, cached."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch

from language.messages import message
from training.neural.hardware import Budget, one_thread
from training.neural.windows import token_sums, window_size
from training.workspace import Workspace

# Enough rows for fast matrix products, and few enough to be of nearly one length.
_CPU_TOKENS = 256
_AT_ONCE = 2048


def sentence_vectors(workspace: Workspace, sentences: Sequence[str]) -> np.ndarray:
    """A row of length one for each prepared sentence, in half precision to spare memory."""
    reader, hardware = workspace.reader, workspace.hardware

    def compute(new: list[str]) -> Iterator[tuple[str, bytes]]:
        stage = workspace.progress(message("Reading the sentences"), len(new))
        for start in range(0, len(new), _AT_ONCE):
            some = new[start : start + _AT_ONCE]
            yield from stage.over(zip(some, map(bytes, _encode(workspace, some)), strict=True))

    scope = ["sentence", reader.source.revision, hardware.device, hardware.precision]
    found = workspace.cache.fetch(scope, sentences, compute)
    return np.frombuffer(b"".join(found), dtype=np.float16).reshape(len(sentences), -1)


def _encode(workspace: Workspace, sentences: list[str]) -> np.ndarray:
    reader, hardware = workspace.reader, workspace.hardware
    model, size = reader.frozen, window_size(reader.tokenizer, reader.config)
    cut = reader.tokenizer(sentences, truncation=True, max_length=size)["input_ids"]
    tokens = [np.array(ids, dtype=np.int32) for ids in cut]
    budget = reader.budget if hardware.is_gpu else Budget(_CPU_TOKENS, workspace)

    @torch.inference_mode()
    def encode(batch: list[int]) -> torch.Tensor:
        return token_sums(model, [tokens[index] for index in batch], hardware)

    def by_length() -> np.ndarray:
        batches = budget.batches([(1, len(ids)) for ids in tokens])
        if hardware.is_gpu:
            sums = [encode(batch) for batch in batches]
        else:
            with one_thread() as cores, ThreadPoolExecutor(cores) as pool:
                sums = list(pool.map(encode, batches))
        vectors = torch.nn.functional.normalize(torch.cat(sums)).cpu().numpy()
        return vectors[np.argsort(np.concatenate(batches))].astype(np.float16)

    return budget.attempt(by_length)
