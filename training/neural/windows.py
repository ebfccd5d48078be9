"""Cutting text into an encoder's windows, and pooling what the encoder makes of them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch

from training.neural.hardware import Budget, Hardware, one_thread

WINDOW = 512
GPU_TOKENS = 128 * WINDOW

# A page as token ids, window by window.
Windows = list[np.ndarray]


def window_size(tokenizer: Any, config: Any, most: int = WINDOW) -> int:
    return min(most, tokenizer.model_max_length, getattr(config, "max_position_embeddings", most))


def cut_into_windows(tokenizer: Any, texts: Sequence[str], size: int) -> list[Windows]:
    pages: list[Windows] = [[] for _ in texts]
    for start in range(0, len(texts), 256):
        cut = tokenizer(
            list(texts[start : start + 256]),
            truncation=True,
            max_length=size,
            return_overflowing_tokens=True,
            return_attention_mask=False,
            return_token_type_ids=False,
        )
        for page, ids in zip(cut["overflow_to_sample_mapping"], cut["input_ids"], strict=True):
            pages[start + page].append(np.array(ids, dtype=np.int32))
    return pages


def token_sums(model: Any, windows: Windows, hardware: Hardware) -> torch.Tensor:
    """For each window, the sum of its tokens' vectors, padding left out."""
    lengths = np.array([len(window) for window in windows])
    real = np.arange(lengths.max()) < lengths[:, None]
    ids = np.full(real.shape, model.config.pad_token_id or 0, dtype=np.int64)
    ids[real] = np.concatenate(windows)
    if real.all():
        # Without a mask, attention takes its fastest kernel.
        return model(input_ids=hardware.tensor(ids))[0].sum(dim=1, dtype=torch.float32)
    mask = hardware.tensor(real)
    vectors = model(input_ids=hardware.tensor(ids), attention_mask=mask)[0]
    return (vectors * mask[:, :, None]).sum(dim=1, dtype=torch.float32)


def pooled(model: Any, pages: Sequence[Windows], hardware: Hardware) -> torch.Tensor:
    """Each page's mean token vector, to learn from. Windows of like length go through together."""
    alike: dict[int, list[tuple[int, np.ndarray]]] = defaultdict(list)
    for index, page in enumerate(pages):
        for window in page:
            alike[len(window) // (WINDOW // 2)].append((index, window))
    sums = [token_sums(model, [window for _, window in some], hardware) for some in alike.values()]
    owners = np.array([index for some in alike.values() for index, _ in some])
    tokens = np.array([[sum(map(len, page))] for page in pages], dtype=np.float32)
    totals = torch.zeros(len(pages), sums[0].shape[1], device=hardware.device)
    return totals.index_add(0, hardware.tensor(owners), torch.cat(sums)) / hardware.tensor(tokens)


def page_vectors(
    model: Any, pages: Sequence[Windows], hardware: Hardware, budget: Budget
) -> Iterator[np.ndarray]:
    """Each page's mean token vector, in order, as soon as it is ready."""

    @torch.inference_mode()
    def encode(windows: Windows) -> torch.Tensor:
        if model.dtype == hardware.dtype:
            return token_sums(model, windows, hardware)
        with hardware.mixed_precision():
            return token_sums(model, windows, hardware)

    windows = [window for page in pages for window in page]
    sums = _in_batches(encode, windows, budget) if hardware.is_gpu else _singly(encode, windows)
    for page in pages:
        yield np.sum([next(sums) for _ in page], axis=0) / np.float32(sum(map(len, page)))
    next(sums, None)  # Lets the generator give the cores back.


def _singly(encode: Callable[[Windows], torch.Tensor], windows: Windows) -> Iterator[np.ndarray]:
    """A window to each core. Nothing is padded, and no result depends on a window's neighbours."""
    with one_thread() as cores:
        pool = ThreadPoolExecutor(cores)
        try:
            yield from pool.map(lambda window: encode([window])[0].numpy(), windows)
        finally:
            pool.shutdown(cancel_futures=True)


def _in_batches(
    encode: Callable[[Windows], torch.Tensor], windows: Windows, budget: Budget
) -> Iterator[np.ndarray]:
    def by_length(some: Windows) -> np.ndarray:
        batches = budget.batches([(1, len(window)) for window in some])
        sums = torch.cat([encode([some[index] for index in batch]) for batch in batches])
        return sums.cpu().numpy()[np.argsort(np.concatenate(batches))]

    for start in range(0, len(windows), 4096):
        some = windows[start : start + 4096]
        yield from budget.attempt(lambda some=some: by_length(some))  # type: ignore[misc]
