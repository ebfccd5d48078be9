"""Where models run, at what precision, and how much fits at once."""

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np
import torch

from language.messages import Refused, message
from training.jobs import Setup
from training.workspace import Workspace

T = TypeVar("T")

_NO_ROOM = message(
    "The GPU ran out of memory even for one page. Free the GPU, choose a "
    "smaller model, or run on the CPU."
)
# How CUDA itself, cuBLAS and cuDNN say it, where they and not torch ask for the memory.
_OUT_OF_MEMORY = re.compile(r"CUDA.* out of memory|_ALLOC(ATION)?_FAILED")


@dataclass(frozen=True)
class Hardware:
    device: str = "cpu"
    dtype: torch.dtype = torch.float32

    @classmethod
    def choose(cls, setup: Setup) -> Self:
        has_gpu = torch.cuda.is_available()
        if setup.device == "cuda" and not has_gpu:
            raise Refused("This run asks for a GPU, and torch finds none on this machine.")
        device = "cuda" if has_gpu and setup.device != "cpu" else "cpu"
        if setup.precision == "float32":
            return cls(device)
        if device == "cuda":
            # cuDNN's attention plans anew for each shape, and batches by length rarely repeat one.
            torch.backends.cuda.enable_cudnn_sdp(False)
            native = torch.cuda.is_bf16_supported(including_emulation=False)
            return cls(device, torch.bfloat16 if native else torch.float16)
        can = torch.cpu.get_capabilities()
        native = bool(can.get("avx512_bf16") or can.get("amx_bf16"))
        return cls(device, torch.bfloat16 if native else torch.float32)

    @property
    def is_gpu(self) -> bool:
        return self.device == "cuda"

    @property
    def name(self) -> str:
        return torch.cuda.get_device_name() if self.is_gpu else "cpu"

    @property
    def precision(self) -> str:
        return str(self.dtype).removeprefix("torch.")

    def mixed_precision(self) -> torch.autocast:
        return torch.autocast(self.device, self.dtype, enabled=self.dtype != torch.float32)

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        tensor = torch.from_numpy(array)
        # From pinned memory, the copy does not wait for the GPU to finish its work.
        return tensor.pin_memory().to(self.device, non_blocking=True) if self.is_gpu else tensor


class Budget:
    """How many tokens, padding included, go through a model at once."""

    def __init__(self, tokens: int, workspace: Workspace) -> None:
        self.tokens = tokens
        self._workspace = workspace

    def batches(self, shapes: Sequence[tuple[int, int]]) -> list[list[int]]:
        """Positions of items of (rows, length), like lengths together and the longest first."""
        batches: list[list[int]] = []
        room = 0
        for index in sorted(range(len(shapes)), key=lambda index: -shapes[index][1]):
            rows, length = shapes[index]
            if rows > room:
                batches.append([])
                room = self.tokens // length
            batches[-1].append(index)
            room -= rows
        return batches

    def attempt(self, work: Callable[[], T]) -> T:
        """Do `work`, which asks for `batches`, again and again until they fit."""
        while True:
            try:
                return work()
            except RuntimeError as error:
                if not _is_out_of_memory(error):
                    raise
            # Here the error, and with it the failed batch's tensors, has been let go.
            if self.tokens < 128:
                raise Refused.because(_NO_ROOM)
            self.tokens //= 2
            torch.cuda.empty_cache()
            self._workspace.note(
                message("The GPU ran out of memory, so batches were made smaller.")
            )


@contextlib.contextmanager
def must_fit() -> Iterator[None]:
    """For what no smaller batch would help: a model's weights, or its optimiser's state."""
    try:
        yield
    except RuntimeError as error:
        if not _is_out_of_memory(error):
            raise
        raise Refused.because(_NO_ROOM) from error


def _is_out_of_memory(error: RuntimeError) -> bool:
    return isinstance(error, torch.OutOfMemoryError) or bool(_OUT_OF_MEMORY.search(str(error)))


@contextlib.contextmanager
def one_thread() -> Iterator[int]:
    """Keep each of torch's operations on one core. Gives the number of cores that it had."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield threads
    finally:
        torch.set_num_threads(threads)
