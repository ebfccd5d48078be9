"""Each of these runs on the GPU too, where there is one."""

import numpy as np
import pytest
import torch

from language.messages import Refused
from tests.training.running import balanced_accuracy, notes, run
from tests.training.tiny import planted
from training.contract import Setup, Target
from training.neural import windows
from training.neural.hardware import Budget, Hardware, must_fit
from training.neural.loop import Loop, Schedule
from training.workspace import Workspace

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def budget(tokens):
    return Budget(tokens, Workspace(Setup(), Target()))


@pytest.fixture
def memory(monkeypatch):
    """A device that holds `memory["tokens"]` at once."""
    limit, token_sums = {"tokens": 150}, windows.token_sums

    def limited(model, some, hardware):
        if len(some) * max(map(len, some)) > limit["tokens"]:
            raise torch.OutOfMemoryError
        return token_sums(model, some, hardware)

    monkeypatch.setattr(windows, "token_sums", limited)
    return limit


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_fine_tuning_learns_in_mixed_precision(encoder, monkeypatch, dtype):
    monkeypatch.setattr(Hardware, "choose", lambda setup: Hardware(DEVICE, dtype))

    report = run(planted(high=24, low=32), recipe="base", encoder=encoder, folds=2)

    assert balanced_accuracy(report) >= 0.85
    assert report.provenance.precision == str(dtype).removeprefix("torch.")


@pytest.mark.parametrize(
    ("flags", "precision"), [({}, "float32"), ({"amx_bf16": True}, "bfloat16")]
)
def test_a_cpu_uses_bfloat16_only_if_it_has_the_instructions(monkeypatch, flags, precision):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: flags, raising=False)

    assert Hardware.choose(Setup(device="cpu")).precision == precision
    assert Hardware.choose(Setup(device="cpu", precision="float32")).precision == "float32"


def test_a_gpu_is_kept_from_the_attention_that_plans_for_each_shape(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: True)
    torch.backends.cuda.enable_cudnn_sdp(True)

    assert Hardware.choose(Setup()) == Hardware("cuda", torch.bfloat16)
    assert not torch.backends.cuda.cudnn_sdp_enabled()


def test_asking_for_a_gpu_that_is_not_there_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)

    with pytest.raises(Refused, match="finds none"):
        Hardware.choose(Setup(device="cuda"))


def test_running_out_of_memory_makes_batches_smaller_and_the_run_goes_on(encoder, memory):
    report = run(planted(high=24, low=32), recipe="base", encoder=encoder, folds=2)

    assert balanced_accuracy(report) >= 0.85
    assert "batches were made smaller" in notes(report)


def test_a_page_that_cannot_fit_at_all_is_refused(encoder, memory):
    memory["tokens"] = 10

    with pytest.raises(Refused, match="even for one page"):
        run(planted(), recipe="base", encoder=encoder)


@pytest.mark.parametrize(
    "error",
    [
        torch.AcceleratorError("CUDA error: out of memory"),
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
        RuntimeError("cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED"),
    ],
)
def test_a_lack_of_memory_is_known_whichever_library_meets_it(error):
    room = budget(1024)

    def work():
        if room.tokens > 256:
            raise error
        return room.tokens

    assert room.attempt(work) == 256
    with pytest.raises(Refused, match="ran out of memory"), must_fit():
        raise error


def test_another_fault_of_the_gpu_is_not_taken_for_a_lack_of_memory():
    def work():
        raise torch.AcceleratorError("CUDA error: an illegal memory access was encountered")

    with pytest.raises(torch.AcceleratorError), must_fit():
        budget(1024).attempt(work)


def test_batching_by_length_survives_a_lack_of_memory_and_keeps_the_order():
    some = [np.full(length, index) for index, length in enumerate([5, 90, 7, 90, 40, 6])]

    def encode(batch):
        if len(batch) * max(map(len, batch)) > 128:
            raise torch.OutOfMemoryError
        return torch.tensor([[window[0]] for window in batch])

    assert [row[0] for row in windows._in_batches(encode, some, budget(1024))] == list(range(6))


def test_a_batch_taken_in_parts_learns_what_the_whole_batch_would():
    x = torch.randn(32, 4, generator=torch.Generator().manual_seed(0)).to(DEVICE)

    def learnt(tokens):
        torch.manual_seed(0)
        model = torch.nn.Linear(4, 1).to(DEVICE)
        schedule = Schedule(
            items=32, epochs=3, batch_size=16, weight_decay=0, seed=0, is_gentle=True
        )
        loop = Loop([(model, 0.1)], schedule, Hardware(DEVICE)).within(
            budget(tokens), [(1, 10)] * 32
        )
        assert list(loop.run(lambda batch: (model(x[batch]) - 1).square().mean()))[-1] == 6
        return model.weight.detach().cpu().numpy()

    assert learnt(30) == pytest.approx(learnt(1000), abs=1e-5)
