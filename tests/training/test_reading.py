import numpy as np
import pytest
import torch
from msgspec.structs import replace

from language.messages import Refused
from tests.training.running import balanced_accuracy, run
from tests.training.tiny import planted
from training.contract import Page, Setup, Target
from training.neural import reader as reader_module
from training.neural.windows import pooled
from training.preparation import prepare
from training.workspace import Workspace


def reader(encoder, cache="", **options):
    setup = Setup(**{"encoder": encoder, "precision": "float32"} | options)
    return Workspace(setup, Target(), cache=cache).reader


@pytest.fixture
def encoded(monkeypatch):
    """How many pages each call of the encoder was given."""
    counts, page_vectors = [], reader_module.page_vectors

    def counting(model, pages, *rest):
        counts.append(len(pages))
        return page_vectors(model, pages, *rest)

    monkeypatch.setattr(reader_module, "page_vectors", counting)
    return counts


def test_preparation_drops_diacritics_and_symbols_and_keeps_amounts():
    assert prepare("إِرْتِفـــاع ❤️ الضغط ★\r\n٢٫٥% $30") == "ارتفاع الضغط 2.5% $30"


def test_a_pages_vector_is_the_mean_over_all_its_tokens_without_padding(encoder):
    pages = [planted(sentences=n)[0] for n in (1, 40, 130)]
    ours = reader(encoder)
    windows, model = ours.windows(pages), ours.frozen

    with torch.no_grad():
        tokens = [
            torch.cat([model(torch.tensor(w[None], device=model.device))[0][0] for w in page])
            for page in windows
        ]
        learnt_from = pooled(model, windows, ours._workspace.hardware).cpu().numpy()

    expected = np.stack([page.mean(dim=0).cpu() for page in tokens])
    assert [len(page) for page in windows] == [1, 1, 3]
    assert ours.vectors(pages) == pytest.approx(expected, abs=1e-5)
    assert learnt_from == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("recipe", ["pca", "base"])
def test_whole_finds_a_signal_past_the_first_window_and_first_does_not(encoder, recipe):
    fillers = planted("en", sentences=60, unsure=48)
    pages = [
        replace(page, text=f"{filler.text} {page.text}")
        for page, filler in zip(planted("en", sentences=20, high=24, low=24), fillers, strict=True)
    ]
    options = {"recipe": recipe, "encoder": encoder, "folds": 2}

    assert balanced_accuracy(run(pages, long_pages="whole", **options)) >= 0.85
    assert balanced_accuracy(run(pages, long_pages="first", **options)) <= 0.7


def test_only_long_pages_are_summarised(encoder, writer):
    short, long = planted("en", high=1), planted("en", sentences=70, high=1)
    ours = reader(encoder, long_pages="summary", summariser=writer)

    texts = [ours.tokenizer.decode(page[0]) for page in ours.windows(short + long)]

    assert short[0].text.split()[0].lower() in texts[0]
    assert len(texts[0].split()) > 32
    assert texts[1].count("doctor study sources risks emergency") == 2


def test_the_next_round_encodes_only_its_new_pages(encoder, encoded, tmp_path):
    pages = planted(high=10)

    first = reader(encoder, str(tmp_path)).vectors(pages[:8])
    second = reader(encoder, str(tmp_path)).vectors([replace(p, id="other") for p in pages])

    assert encoded == [8, 2]
    assert (first == second[:8]).all()


def test_a_vector_is_not_reused_for_another_revision_precision_or_reading(
    encoder, encoded, tmp_path
):
    from tests.training.tiny import tiny_encoder
    from training.neural.hardware import Hardware

    cache, folder, pages = (
        str(tmp_path / "cache"),
        tmp_path / "encoder",
        [Page(id="a", text="body")],
    )
    exact = reader(tiny_encoder(folder), cache).vectors(pages)
    reader(encoder, cache).vectors(pages)
    assert len(encoded) == 1

    reader(tiny_encoder(folder, seed=1), cache).vectors(pages)
    reader(encoder, cache, long_pages="first").vectors(pages)
    halved = reader(encoder, cache)
    halved._workspace.hardware = Hardware(halved._workspace.hardware.device, torch.bfloat16)

    assert halved.vectors(pages) == pytest.approx(exact, abs=0.05)
    assert len(encoded) == 4


def test_a_writing_model_is_refused_as_an_encoder(writer):
    with pytest.raises(Refused, match="Choose an encoder"):
        reader(writer)
