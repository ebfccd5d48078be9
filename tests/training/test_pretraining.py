from pathlib import Path

import pytest
import torch
from msgspec.structs import replace
from transformers import AutoTokenizer

from language.messages import Refused
from tests.training.running import balanced_accuracy, run
from tests.training.tiny import planted
from training.contract import PretrainJob
from training.neural import pretraining
from training.neural.pairs import make_pairs
from training.neural.pretrainer import Pretrainer
from training.neural.pretraining import pretrain

CORPUS = [page.text for page in planted(sentences=12, seed=7, high=20, low=20)]


@pytest.fixture
def steps(monkeypatch):
    """Counts the batches learnt from, and is killed at `steps["fatal"]`."""
    count, loss = {"taken": 0, "fatal": None}, Pretrainer.loss

    def counting(self, pairs):
        count["taken"] += 1
        if count["taken"] == count["fatal"]:
            raise KeyboardInterrupt
        return loss(self, pairs)

    monkeypatch.setattr(Pretrainer, "loss", counting)
    return count


def test_pretraining_lowers_the_held_out_loss_and_gives_an_encoder(encoder, tmp_path):
    result = pretrain(PretrainJob(corpus=CORPUS, encoder=encoder, output=str(tmp_path)))

    assert len(result.losses) == 4
    assert result.losses[-1] < result.losses[0] - 0.2
    assert (result.documents, result.held_out) == (38, 2)
    assert balanced_accuracy(run(planted(), recipe="pca", encoder=result.folder, folds=2)) >= 0.85
    assert run(planted(), recipe="medical", encoder=result.folder, folds=2).pretraining == result


def test_a_killed_pretraining_resumes_and_ends_where_an_unbroken_one_does(
    encoder, tmp_path, steps, monkeypatch
):
    job = PretrainJob(corpus=CORPUS, encoder=encoder, output=str(tmp_path / "unbroken"))
    unbroken, needed = pretrain(job), steps["taken"]
    job = replace(job, output=str(tmp_path / "broken"))
    monkeypatch.setattr(pretraining, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    steps.update(taken=0, fatal=needed // 2)

    with pytest.raises(KeyboardInterrupt):
        pretrain(job)
    resumed = pretrain(job)

    assert steps["taken"] <= needed + 2
    assert resumed.losses == pytest.approx(unbroken.losses, abs=1e-3)
    assert not list(Path(job.output).glob("checkpoint*"))


def test_labelled_pages_stay_out_of_the_corpus_and_the_next_round_reuses_it(
    encoder, tmp_path, steps
):
    pages = planted(sentences=8)
    corpus = CORPUS + [f"{page.text} اليوم" for page in pages[:5]]
    options = {"recipe": "medical", "encoder": encoder, "corpus": corpus, "folds": 2}

    first = run(pages[:-2], cache=str(tmp_path), **options).pretraining
    taken = steps["taken"]
    second = run(pages, cache=str(tmp_path), **options).pretraining

    assert (first.dropped, first.documents + first.held_out) == (5, len(CORPUS))
    assert (second, steps["taken"]) == (first, taken)


def test_half_the_pairs_are_true_sequels(encoder):
    tokenizer = AutoTokenizer.from_pretrained(encoder)
    texts = [f"{word} " * 2000 for word in ("blood", "heart", "salt")]

    pairs = make_pairs(texts, tokenizer, 128, seed=0)

    assert all(pair.is_next == (pair.ids[1] == pair.ids[-2]) for pair in pairs)
    assert 0.35 < sum(pair.is_next for pair in pairs) / len(pairs) < 0.65


@pytest.mark.parametrize(("corpus", "cause"), [([], "needs a corpus"), (CORPUS[:3] * 9, "has 3")])
def test_medical_says_what_corpus_it_needs(encoder, corpus, cause):
    with pytest.raises(Refused, match=cause):
        run(planted(), recipe="medical", encoder=encoder, corpus=corpus)


def test_the_held_out_loss_too_is_taken_in_batches_that_fit(encoder, tmp_path, monkeypatch):
    forward = Pretrainer.forward

    def cramped(self, pairs):
        if not self.training and len(pairs) > 1:
            raise torch.OutOfMemoryError
        return forward(self, pairs)

    monkeypatch.setattr(Pretrainer, "forward", cramped)

    done = pretrain(PretrainJob(corpus=CORPUS, encoder=encoder, output=str(tmp_path), epochs=1))

    assert len(done.losses) == 2 and done.losses[1] < done.losses[0]
