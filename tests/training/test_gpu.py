"""What only a real GPU can show. These are collected only where there is one."""

import gc

import pytest
import torch
from msgspec.structs import replace
from transformers import BertConfig, BertModel

from language.messages import Refused
from tests.training.running import balanced_accuracy, notes, run
from tests.training.tiny import planted, tiny_encoder
from training.contract import RECIPES, Page, PretrainJob, Setup, with_options
from training.model import Model
from training.neural.pretraining import pretrain

CORPUS = [page.text for page in planted(sentences=12, seed=7, high=20, low=20)]
NEURAL = [name for name, one in RECIPES.items() if one.needs_encoder]
MEGABYTE = 2**20


@pytest.fixture(scope="module")
def hungry(tmp_path_factory):
    """An encoder whose weights are small, and whose work on a window takes 8 MB or more."""
    folder = tiny_encoder(tmp_path_factory.mktemp("hungry"))
    BertModel(BertConfig.from_pretrained(folder, intermediate_size=4096)).save_pretrained(folder)
    return folder


@pytest.fixture
def leave_free():
    """Lets this process take only so many more megabytes of the GPU."""

    def leave_free(megabytes):
        gc.collect()
        torch.cuda.empty_cache()
        allowed = torch.cuda.memory_reserved() + megabytes * MEGABYTE
        torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])

    yield leave_free
    torch.cuda.set_per_process_memory_fraction(1.0)


@pytest.mark.parametrize("recipe", NEURAL)
def test_a_model_trained_on_the_gpu_says_the_same_on_a_cpu(recipe, encoder, tmp_path, monkeypatch):
    unseen = [replace(p, id=f"new {p.id}", side="test") for p in planted(seed=1, high=6, low=6)]
    options = with_options(Setup(recipe=recipe), {"trials": "2"}).options
    asked = {"recipe": recipe, "encoder": encoder, "corpus": CORPUS, "options": options}

    report = run(planted(high=24, low=32) + unseen, folds=2, output=str(tmp_path), **asked)
    assert report.provenance.device == torch.cuda.get_device_name()
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    model, pages = Model.load(tmp_path), [Page(id=p.id, text=p.text) for p in unseen]
    verdicts = model.verdicts(pages, model.scores(pages), with_evidence=True)

    assert model.workspace.device == "cpu"
    assert balanced_accuracy(report) >= 0.85
    tested = {p.id: p for p in report.test.predictions}
    for verdict in verdicts:
        assert verdict.label == tested[verdict.id].predicted
        assert verdict.probability == pytest.approx(tested[verdict.id].confidence, abs=0.02)


@pytest.mark.parametrize("recipe", ["base", "pca", "rubric"])
def test_a_run_recovers_when_the_gpu_really_runs_out_of_memory(recipe, hungry, leave_free):
    pages = planted(sentences=100, high=24, low=32)
    leave_free(250)

    report = run(pages, recipe=recipe, encoder=hungry, folds=2)

    assert "batches were made smaller" in notes(report)
    assert balanced_accuracy(report) >= 0.85


def test_pretraining_in_little_memory_learns_all_the_same(hungry, leave_free, tmp_path):
    job = PretrainJob(corpus=CORPUS, encoder=hungry, output=str(tmp_path / "roomy"))
    roomy = pretrain(job)
    leave_free(24)

    cramped = pretrain(replace(job, output=str(tmp_path / "cramped")))

    assert cramped.losses == pytest.approx(roomy.losses, abs=0.2)


def test_a_run_leaves_nothing_on_the_gpu(hungry):
    run(planted(), recipe="entropy", encoder=hungry, folds=2)
    gc.collect()
    before = torch.cuda.memory_allocated()

    run(planted(), recipe="entropy", encoder=hungry, folds=2)
    gc.collect()

    assert torch.cuda.memory_allocated() == before


def test_a_gpu_with_no_room_for_one_page_is_refused(hungry, leave_free):
    leave_free(4)

    with pytest.raises(Refused, match="even for one page"):
        run(planted(sentences=200), recipe="base", encoder=hungry, folds=2)
