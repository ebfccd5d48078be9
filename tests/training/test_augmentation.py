import threading
import traceback

import msgspec
import pytest
from msgspec.structs import replace

from language.messages import Refused
from tests.training.libre import libretranslate, reword
from tests.training.running import balanced_accuracy, run
from tests.training.tiny import planted
from training.augment import remote
from training.augment.checks import fault
from training.augment.random_edits import RandomEdits
from training.contract import AUGMENTATIONS, Setup, Target, Translator
from training.learners.tfidf import TfidfSvm
from training.splits import Cut
from training.workspace import Workspace

KEY = "a-secret-key"


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr(remote, "PAUSES", (0, 0, 0))


def through(server, pages=None, key=KEY, **options):
    translator = Translator(kind="libretranslate", url=server.url, key=key)
    pages = pages or planted(high=8, low=20)
    return run(pages, augmentation="back-translation", translator=translator, folds=2, **options)


@pytest.mark.parametrize("augmentation", [name for name in AUGMENTATIONS if name != "none"])
def test_every_augmenter_makes_copies_that_keep_the_signal(augmentation, encoder, writer):
    pages = planted("en", high=12, low=36)

    report = run(
        pages,
        recipe="pca",
        encoder=encoder,
        augmentation=augmentation,
        translator=Translator(outward=writer),
        paraphraser=writer,
        folds=2,
    )

    texts = {page.id: page.text for page in pages if page.label == "high"}
    assert balanced_accuracy(report) >= 0.85
    assert report.augmented.kept >= 12
    assert report.augmented.samples
    for sample in report.augmented.samples:
        assert sample.original == texts[sample.id]
        assert (sample.copy == sample.original) == (augmentation == "oversample")
    uses_writer = augmentation in ("back-translation", "paraphrase")
    assert (writer in report.provenance.models) == uses_writer


@pytest.mark.parametrize(
    ("original", "copy", "why"),
    [
        ("Take 2.5 mg a day.", "Take 25 mg a day.", "number"),
        ("Take 2.5 mg a day.", "Take some mg a day.", "number"),
        ("It costs 1,200 a year.", "The cost is 1200 a year.", None),
        ("خذ ٢٫٥ ملغ يوميا.", "تناول 2.5 ملغ كل يوم.", None),
        ("Do not stop the drug.", "Do stop the drug.", "negation"),
        ("Do not stop the drug.", "Don’t stop the medicine.", None),
        ("Stop the drug at once.", "Never stop the drug at once.", "negation"),
        ("ولَا توقف الدواء فجأة.", "وأوقف الدواء فجأة.", "negation"),
        ("لا توقف الدواء فجأة.", "يجب عدم إيقاف الدواء فجأة.", None),
        ("لا توقف الدواء فجأة.", "Do not stop the drug.", "garbled"),
        ("Salt raises blood pressure.", "Salt raises " * 9, "garbled"),
        ("Salt raises blood pressure.", " ", "garbled"),
        ("Salt raises blood pressure.", "salt raises  blood pressure.", "unchanged"),
    ],
)
def test_a_copy_is_checked(original, copy, why):
    assert fault(original, copy) == why


def test_a_sentence_whose_number_changes_stays_as_it_was_and_is_counted():
    pages = [replace(p, text=f"{p.text} خذ 50 ملغ.") for p in planted(high=8, low=20)]

    with libretranslate(lambda *asked: reword(*asked).replace("50", "500")) as server:
        report = through(server, pages)

    assert report.augmented.discarded == {"number": 1}
    assert all(sample.copy.endswith(" خذ 50 ملغ.") for sample in report.augmented.samples)
    assert {(r["source"], r["target"]) for r in server.requests} == {("ar", "en"), ("en", "ar")}


@pytest.mark.parametrize("spoil", [str, lambda text: None, lambda text: text * 9])
def test_useless_replies_fail_the_run_and_are_not_cached(spoil, tmp_path):
    with libretranslate(lambda text, *languages: spoil(text)) as server:
        with pytest.raises(Refused, match="No usable copy could be made of any “high” page"):
            through(server, cache=str(tmp_path))
        server.translate = reword

        assert through(server, cache=str(tmp_path)).augmented.kept > 0


def test_an_empty_reply_is_asked_for_again():
    replies = [None]

    with libretranslate(lambda *asked: replies.pop() if replies else reword(*asked)) as server:
        assert through(server).augmented.discarded == {}


def test_translations_are_cached_and_the_key_is_kept_nowhere(tmp_path):
    folders = {"cache": str(tmp_path / "cache"), "output": str(tmp_path / "model")}
    with libretranslate(key=KEY) as server:
        first, asked = through(server, **folders), len(server.requests)
        second = through(server, **folders)

    assert len(server.requests) == asked > 0
    assert first.folds == second.folds
    kept = [path.read_bytes() for path in tmp_path.glob("*/*")]
    assert all(KEY.encode() not in data for data in [msgspec.json.encode(first), *kept])


def test_passing_failures_are_retried():
    replies = ["<html>Busy</html>", 500]

    with libretranslate(lambda *asked: replies.pop() if replies else reword(*asked)) as server:
        report = through(server)

    assert server.requests[0] == server.requests[2]
    assert report.augmented.discarded == {}


@pytest.mark.parametrize("reply", [503, "Error 500 (Server Error)", ["a", "list"]])
def test_a_translator_that_keeps_failing_fails_the_run(reply):
    with libretranslate(lambda *asked: reply) as server, pytest.raises(Refused, match="3 times"):
        through(server)


def test_a_translator_that_hangs_meets_a_deadline(monkeypatch):
    monkeypatch.setattr(remote, "DEADLINE", 0.05)
    over = threading.Event()

    with libretranslate(lambda *asked: over.wait() and "") as server:
        with pytest.raises(Refused, match="TimeoutError"):
            through(server)
        over.set()


def test_no_error_shows_the_key():
    with libretranslate(key="another") as server, pytest.raises(Refused, match="its key") as wrong:
        through(server)
    with libretranslate(lambda *asked: 400) as server, pytest.raises(Refused) as failing:
        through(server)

    for caught in (wrong, failing):
        assert KEY not in "".join(traceback.format_exception(caught.value))


def test_deepls_client_takes_arabic():
    client = remote._client(Translator(kind="deepl", key="key:fx"), "ar", "en")

    assert (client.source, client.target) == ("ar", "en")


def test_random_edits_swap_synonyms_and_keep_numbers_negations_and_diacritics():
    text = "لا توقف الدواء فجأة. راجع الطبيب إذا زاد الألم. خُذْ 2.5 ملغ يوميا. الملح يرفع الضغط."

    copies = RandomEdits(seed=0).make([(text, number) for number in range(10)])

    assert len(set(copies)) == 10
    assert any("الدكتور" in copy and "الطبيب" not in copy for copy in copies)
    assert any(not copy.startswith("لا") for copy in copies)
    for copy in copies:
        assert [copy.split().count(word) for word in ("لا", "2.5", "خُذْ")] == [1, 1, 1]


@pytest.mark.parametrize("text", ["", " ", "Word", "One. Two."])
def test_random_edits_take_the_shortest_texts(text):
    assert RandomEdits(seed=0).make([(text, 0)]) in ([None], ["Two. One."])


def test_copies_add_no_word_to_the_vocabulary():
    learner = TfidfSvm(Workspace(Setup(), Target()))
    pages = [replace(page, text=f"{page.text} only{page.id}") for page in planted(high=4, low=8)]

    plain, topped_up = (
        learner.search(Cut(train, []), [{"C": 1}], print)[0] for train in (pages, pages + pages[:4])
    )

    assert topped_up.terms_.tolist() == plain.terms_.tolist()
