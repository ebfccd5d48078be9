"""Retraining against the plain way: two rounds of `pca` on the CPU and, given a GPU, its rows."""

import argparse
import csv
import gzip
import random
import string
import sys
import tempfile
import time
from collections.abc import Callable
from typing import TypeVar
from unittest import mock

import numpy as np
import torch
from msgspec.structs import replace
from transformers import BertConfig, BertModel, BertTokenizer

from benchmarks import training_plain as plain
from benchmarks.measure import Measure, shared_data
from training.contract import DEFAULT_ENCODER, RECIPES, Example, Setup, Target, TrainJob
from training.evaluation import train
from training.neural.windows import WINDOW, page_vectors
from training.workspace import Workspace

T = TypeVar("T")

_PLAIN_LEARNERS = {"pca": "PlainHead", "base": "PlainFineTuned"}


def run(options: list[str]) -> dict[str, Measure]:
    parser = argparse.ArgumentParser(prog="python -m benchmarks training")
    parser.add_argument("--pages", type=int, default=500, help="the next round adds a tenth")
    parser.add_argument("--join", type=int, default=1, help="articles to a page, for longer pages")
    parser.add_argument("--only", choices=["cpu", "gpu"])
    arguments = parser.parse_args(options)
    measures: dict[str, Measure] = {}
    if arguments.only != "gpu":
        measures |= rounds(news(arguments.pages * 11 // 10, arguments.join), arguments.pages)
    if arguments.only != "cpu" and not torch.cuda.is_available():
        print("There is no GPU here, so its rows are not measured.", file=sys.stderr)
    elif arguments.only != "cpu":
        with tempfile.TemporaryDirectory() as folder:
            words = random_bert_base(folder)
            measures |= encoding(folder, arguments.pages * 8)
            measures |= fine_tuning(folder, invented(words, arguments.pages))
    return measures


def timed(work: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def both_ways(name: str, job: TrainJob) -> dict[str, Measure]:
    """The whole job's time each way, from loading the encoder to the report, and its quality."""
    ours, our_report = timed(lambda: train(job))
    recipe = RECIPES[job.setup.recipe]
    learner = f"{plain.__name__}.{_PLAIN_LEARNERS[recipe.name]}"
    with mock.patch.dict(RECIPES, {recipe.name: replace(recipe, learner=learner)}):
        theirs, their_report = timed(lambda: train(replace(job, cache="")))
    print(f"{name}: {ours:.1f} s against {theirs:.1f} s", file=sys.stderr)
    aucs = [one.folds.calibrated.metrics["auc"].value or 0 for one in (our_report, their_report)]
    return {
        name: Measure(ours, theirs),
        f"{name}_auc": Measure(aucs[0], aucs[1], "AUC", more_is_better=True),
    }


def warm_up(pages: list[Example], setup: Setup) -> None:
    """Neither side pays for downloading, importing or starting the GPU."""
    few = [[page for page in pages if page.label == label][:4] for label in Target().classes]
    both_ways("warm-up", TrainJob(examples=few[0] + few[1], setup=replace(setup, folds=2)))


def rounds(pages: list[Example], first: int) -> dict[str, Measure]:
    setup = Setup(recipe="pca", encoder=DEFAULT_ENCODER, split="page", device="cpu")
    warm_up(pages, setup)
    with tempfile.TemporaryDirectory() as cache:
        job = TrainJob(examples=pages[:first], setup=setup, cache=cache)
        return both_ways("first_round", job) | both_ways("next_round", replace(job, examples=pages))


def news(count: int, join: int) -> list[Example]:
    """A seeded sample of Arabic news articles, with their reviewers' labels."""
    with gzip.open(
        shared_data() / "arabic-news-credibility.csv.gz", "rt", encoding="utf-8"
    ) as file:
        rows = list(csv.DictReader(file))
    random.Random(0).shuffle(rows)
    pages = []
    waiting: dict[str, list[str]] = {"trusted": [], "untrusted": []}
    for row in rows:
        texts = waiting[row["label"]]
        texts.append(f"{row['title']}\n{row['text']}")
        if len(texts) == join:
            label = "high" if row["label"] == "trusted" else "low"
            pages.append(Example(id=row["id"], text="\n".join(texts), label=label))
            texts.clear()
    return pages[:count]


def random_bert_base(folder: str) -> list[str]:
    """Write an encoder of Arabic-BERT's shape, and return its vocabulary's words."""
    letters = string.ascii_lowercase
    words = [f"{a}{b}{c}{d}" for a in "ab" for b in letters for c in letters for d in letters]
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words][:32_000]
    vocabulary = {token: index for index, token in enumerate(tokens)}
    BertTokenizer(vocab=vocabulary, model_max_length=WINDOW).save_pretrained(folder)
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(tokens))).save_pretrained(folder)
    return tokens[5:]


def invented(words: list[str], count: int) -> list[Example]:
    """Pages of 1,450 tokens on average, like the published study's, with a faint signal."""
    draw, pages = random.Random(0), []
    for index in range(count):
        label = "high" if draw.random() < 0.27 else "low"
        length, marks = draw.randint(900, 2000), words[:5] if label == "high" else words[5:10]
        text = " ".join(
            draw.choice(marks if draw.random() < 0.02 else words) for _ in range(length)
        )
        pages.append(Example(id=str(index), text=text, label=label))
    return pages


def encoding(folder: str, count: int) -> dict[str, Measure]:
    workspace = Workspace(Setup(encoder=folder), Target())
    reader, stock = workspace.reader, plain.load(workspace)
    ids = np.random.default_rng(0).integers(5, reader.config.vocab_size, (count, 1, WINDOW))
    windows = [list(page) for page in ids]
    padded = [torch.from_numpy(np.stack([page, np.ones_like(page)])) for page in ids]

    def encode() -> np.ndarray:
        return np.stack(
            list(page_vectors(reader.frozen, windows, workspace.hardware, reader.budget))
        )

    # The first pass of each warms the GPU up. Both end by copying their vectors to the host.
    ours, vectors = [timed(encode) for _ in range(2)][-1]
    theirs, exact = [timed(lambda: plain.encode(stock, padded)) for _ in range(2)][-1]
    cosine = torch.cosine_similarity(torch.from_numpy(vectors), torch.from_numpy(exact)).min()
    return {
        "gpu_encode": Measure(ours, theirs),
        "gpu_encode_cosine": Measure(cosine.item(), 1, "least cosine", more_is_better=True),
    }


def fine_tuning(folder: str, pages: list[Example]) -> dict[str, Measure]:
    setup = Setup(recipe="base", encoder=folder, split="page")
    warm_up(pages, setup)
    return both_ways("gpu_finetune", TrainJob(examples=pages, setup=setup))
