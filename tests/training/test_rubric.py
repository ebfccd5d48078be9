import json
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

from language.messages import Refused
from tests.training.running import balanced_accuracy, run
from tests.training.tiny import ARABIC, ENGLISH, planted
from training.assessing import assess
from training.contract import AssessJob, Example, Highlight, ItemScale, Page, Target, second_look

SOURCES, RISK = "يذكر الطبيب دراسة ومراجع.", "مخاطر الطوارئ"
KINDS = {"shop": "اشتر عرض مضمون.", "forum": "ربما يقال شائعة.", "clinic": "لعل أحيانا سحري."}
TARGET = Target(
    cutoff=2,
    items=[
        ItemScale("sources", "binary", {"0": 0, "1": 1}, examples={"1": ["دراسة مراجع الطبيب"]}),
        ItemScale("risks", "ordinal", {"1": 0, "2": 1, "3": 2}, guidance=[RISK]),
        ItemScale("kind", "nominal", dict.fromkeys(KINDS, 0)),
        ItemScale("dated", "binary", {"0": 0, "1": 1}),
        ItemScale("always", "binary", {"0": 0, "1": 0}),
    ],
)


def filler(draw, count, words=ARABIC):
    return [" ".join(draw.choices(words.split(), k=7)) + "." for _ in range(count)]


def reviewed(count, seed=0):
    """Pages whose sentences give three items away, and whose signals a fourth."""
    draw, pages = random.Random(seed), []
    for number in range(count):
        sources, risks, dated = draw.randint(0, 1), draw.randint(0, 2), draw.randint(0, 1)
        kind = draw.choice(list(KINDS))
        lines = [*filler(draw, 5), KINDS[kind], *[SOURCES] * sources]
        lines += [f"{RISK} الجسم.", f"معجزة {RISK} نادرة جدا."][:risks]
        answers = {"sources": str(sources), "risks": str(risks + 1), "kind": kind}
        answers |= {"dated": "na" if kind == "forum" else str(dated), "always": "1"}
        score = sources + risks + dated * (kind != "forum")
        page = Example(
            id=f"{seed}-{number}",
            text=" ".join(draw.sample(lines, len(lines))),
            signals={"date": dated},
            answers=answers,
            score=score,
            label="high" if score >= 2 else "low",
        )
        pages.append(page)
    return pages


def learn(pages, encoder, **options):
    return run(
        pages, **{"recipe": "rubric", "target": TARGET, "folds": 2} | options, encoder=encoder
    )


@pytest.fixture(scope="module")
def trained(encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rubric") / "model"
    return folder, learn(reviewed(120), encoder, output=str(folder))


def verdict_of(trained, text, **details):
    return assess(AssessJob(model=str(trained[0]), pages=[Page(id="a", text=text, **details)]))[0]


def quotes(item, text):
    return [text[one.start : one.end] for one in item.evidence]


def test_every_kind_of_item_the_score_and_the_label_are_learnt(trained):
    folds = trained[1].folds

    assert all(folds.items[key]["auc"].value > 0.9 for key in ("sources", "risks", "kind", "dated"))
    assert folds.items["always"]["auc"].reason
    assert folds.score["mae"].value < 0.4
    assert folds.score["within"].value > 0.8
    assert balanced_accuracy(trained[1]) > 0.9
    for prediction in folds.predictions:
        assert all(sum(one.values()) == pytest.approx(1) for one in prediction.items.values())


def test_a_saved_model_answers_unseen_pages_and_knows_what_does_not_apply(trained):
    pages = reviewed(20, seed=1)

    verdicts = assess(AssessJob(model=str(trained[0]), pages=pages))

    pairs = list(zip(pages, verdicts, strict=True))
    right = [item.answer == page.answers[item.key] for page, v in pairs for item in v.items]
    assert len(right) == 100
    assert sum(right) >= 92
    assert any(verdict.items[3].answer == "na" for verdict in verdicts)
    assert all(0 <= v.score.low <= v.score.value <= v.score.high <= 4 for v in verdicts)


@pytest.mark.parametrize("sentences", [5, 300])
def test_evidence_is_found_by_code_points_in_the_text_as_given(trained, sentences):
    lines, written = filler(random.Random(2), sentences), "يَذكُر الطبيـب دراسة ومراجع."
    text = "😀  " + "\r\n".join([*lines[:4], written, *lines[4:]])

    sources = verdict_of(trained, text, title="ضغط الدم").items[0]

    assert quotes(sources, text)[0] == written
    assert sources.evidence[0].supports == (sources.answer == "1")


def test_nothing_is_cited_from_a_title_or_for_an_item_that_no_sentence_moves(trained):
    text = " ".join(filler(random.Random(3), 6))

    items = verdict_of(trained, text, title=SOURCES).items

    assert all(0 <= one.start < one.end <= len(text) for item in items for one in item.evidence)
    assert items[4].evidence == []


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (" ".join(filler(random.Random(0), 8, ENGLISH)), "language"),
        ("ضغط الدم.", "short"),
        ("...", "short"),
        (
            "فاز الفريق بمباراة كرة القدم في الدوري وسجل اللاعب هدفين في الشوط الثاني. " * 5,
            "unlike",
        ),
    ],
)
def test_a_page_unlike_the_training_pages_needs_a_human(trained, text, kind):
    assert kind in [reason.kind for reason in verdict_of(trained, text).needs_human]


def test_clear_pages_need_no_human_and_keep_the_promised_rate(trained):
    report = trained[1]

    assert report.promise.bound <= report.promise.error_rate == 0.2
    assert report.folds.sure.share > 0.5
    assert report.folds.sure.accuracy >= 0.8
    assert report.folds.coverage[-1].accuracy == report.folds.calibrated.metrics["accuracy"].value


def test_shuffled_reviews_score_at_chance_and_earn_no_promise(encoder):
    pages, others = reviewed(120), reviewed(120, seed=5)
    shuffled = [
        replace(other, text=page.text, signals=page.signals)
        for page, other in zip(pages, others, strict=True)
    ]

    folds = learn(shuffled, encoder, augmentation="oversample").folds

    assert folds.calibrated.metrics["auc"].value < 0.62
    assert folds.items["sources"]["auc"].value < 0.62
    assert folds.sure is None


def test_a_wrong_answer_is_the_first_worth_a_second_look(trained):
    answers = {page.id: page.answers for page in reviewed(120)}
    slip = {"sources": "10"[int(answers["0-7"]["sources"])], "always": "0"}
    answers["0-7"] = answers["0-7"] | slip

    first = second_look(trained[1].folds.predictions, answers)[0]

    assert (first.id, set(first.items)) == ("0-7", set(slip))


def test_highlights_teach_where_an_item_with_no_guidance_is_to_be_found(encoder, tmp_path):
    # Two sentences always come together, so only the highlights can tell which one matters.
    target, twin = Target(items=[ItemScale("sources", "binary", {"0": 0, "1": 1})]), KINDS["shop"]
    draw, pages = random.Random(0), []
    for number in range(40):
        met = number % 2
        text = " ".join([*filler(draw, 5), *[SOURCES, twin] * met])
        marks = [Highlight(len(text) - len(twin), len(text), "sources")] * met
        review = {"answers": {"sources": str(met)}, "score": met, "label": ["low", "high"][met]}
        pages.append(Example(id=str(number), text=text, highlights=marks, **review))
    learn(pages, encoder, target=target, output=str(tmp_path))
    text = " ".join([SOURCES, *filler(draw, 5), twin])

    assert quotes(verdict_of((tmp_path,), text).items[0], text) == [twin]


def test_a_plain_label_may_have_three_classes(encoder):
    target = Target(classes=["low", "unsure", "high"])

    report = learn(planted("en", high=16, low=16, unsure=16), encoder, target=target)

    assert balanced_accuracy(report) >= 0.85
    assert (report.folds.items, report.folds.score) == ({}, {})


def test_the_fewest_pages_allowed_train_the_same_every_time(encoder):
    pages = sorted(reviewed(30), key=lambda page: page.label)
    pages = pages[:4] + pages[-4:]

    assert learn(pages, encoder).folds == learn(pages[::-1], encoder).folds


def test_a_page_with_no_answers_is_named(encoder):
    first, *rest = reviewed(20)

    with pytest.raises(Refused, match="“0-0” has no answers"):
        learn([replace(first, answers={}), *rest], encoder)


def test_the_documented_example_loads_a_model_with_no_server(trained):
    manual = (Path(__file__).parents[2] / "docs/rubric-model.md").read_text(encoding="utf-8")
    [example] = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    text = " ".join([SOURCES, *filler(random.Random(4), 5)])
    (trained[0].parent / "page.txt").write_text(text, encoding="utf-8")
    check = "import json, sys; print(json.dumps('django' in sys.modules))"

    printed = subprocess.run(
        [sys.executable, "-X", "utf8", "-c", example + check],
        cwd=trained[0].parent,
        capture_output=True,
        encoding="utf-8",
        check=True,
    ).stdout.splitlines()

    assert any(line.startswith("sources 1") and SOURCES in line for line in printed)
    assert json.loads(printed[-1]) is False


def test_a_thing_said_so_often_that_no_sentence_is_needed_is_still_cited(trained):
    text = " ".join([*filler(random.Random(6), 4), *[SOURCES] * 12])

    sources = verdict_of(trained, text).items[0]

    assert (sources.answer, quotes(sources, text)[0]) == ("1", SOURCES)
