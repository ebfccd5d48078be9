"""Assessing a 1,200-word page with a warm model, against the bare encoder's time for that page."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any

import torch
from msgspec.structs import replace
from transformers import AutoModel, AutoTokenizer

from benchmarks.measure import Measure
from benchmarks.rubric_data import health_releases
from language.sentences import sentences
from training.assessing import assess
from training.contract import DEFAULT_ENCODER, AssessJob, Example, Page, Setup, TrainJob
from training.evaluation import train

_WORDS = 1200
_TRAINING_PAGES = 50
_TRAINING_WORDS = 250
_BATCH = 8


def run(options: list[str]) -> dict[str, Measure]:
    parser = argparse.ArgumentParser(prog="python -m benchmarks assess")
    parser.add_argument(
        "--pages", type=int, default=7, help="each is timed once; the median counts"
    )
    count = parser.parse_args(options).pages
    examples, target = health_releases()
    # The start of each page is enough to train on: only assessing is timed.
    short = [replace(e, text=_start(e.text, _TRAINING_WORDS)) for e in examples[:_TRAINING_PAGES]]
    long = [e for e in examples[_TRAINING_PAGES:] if len(e.text.split()) >= _WORDS][: count + 1]
    with tempfile.TemporaryDirectory() as folder:
        setup = Setup(split="page", folds=2, device="cpu")
        train(TrainJob(examples=short, target=target, setup=setup, output=folder))
        ways = [lambda text: assess(AssessJob(model=folder, pages=[Page(id="", text=text)]))]
        ways += _bare_encoder()
        # The first page warms each way up. No way sees a page twice, so no cache can help.
        times = [list(_times(ways, example)) for example in long][1:]
    ours, *bare = map(statistics.median, zip(*times, strict=True))
    return {"assess": Measure(ours, min(bare))}


def _start(text: str, words: int) -> str:
    return text[: len(text) - len("".join(text.split(maxsplit=words)[words:]))]


def _times(ways: list[Callable[[str], Any]], example: Example) -> Iterator[float]:
    text = _start(example.text, _WORDS)
    for way in ways:
        started = time.perf_counter()
        way(text)
        yield time.perf_counter() - started


def _bare_encoder() -> list[Callable[[str], Any]]:
    """The encoder alone, by windows and by sentences. The faster of the two is the baseline."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    tokenizer = AutoTokenizer.from_pretrained(DEFAULT_ENCODER)
    model = AutoModel.from_pretrained(DEFAULT_ENCODER).to(device).eval()

    @torch.inference_mode()
    def encode(ids: list[list[int]]) -> Any:
        inputs = tokenizer.pad({"input_ids": ids}, return_tensors="pt").to(device)
        return model(**inputs)[0].mean(dim=1).cpu()

    def by_windows(text: str) -> Any:
        cut = tokenizer(text, truncation=True, max_length=512, return_overflowing_tokens=True)
        return [encode([window]) for window in cut["input_ids"]]

    def by_sentences(text: str) -> Any:
        ids = sorted(tokenizer(sentences(text), truncation=True)["input_ids"], key=len)
        return [encode(ids[start : start + _BATCH]) for start in range(0, len(ids), _BATCH)]

    return [by_windows, by_sentences]
