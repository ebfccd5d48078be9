import pytest

from annotator import access
from annotator.domain import presets
from annotator.domain.review import Highlight
from annotator.models.accounts import User
from annotator.models.rounds import Assignment, Review
from annotator.services import agreement, consensus, rounds
from annotator.tables.faults import Faults
from language.messages import Refused
from tests import factories
from tests.collection.helpers import import_rows

RUBRIC = presets.built_in("quality-15")
LOW, HIGH = factories.answers(RUBRIC, 0), factories.answers(RUBRIC, 1)
UNSURE = LOW | {"authorship": "1"}
TEXTS = {"a": "ضغط الدم 🫀", "b": "السكتة الدماغية", "c": "النوبة القلبية"}
GIVEN = {
    ("a", "Huda"): HIGH,
    ("a", "عمر"): HIGH,
    ("b", "Huda"): LOW,
    ("b", "عمر"): UNSURE,
    ("c", "Huda"): LOW,
}


def by_review(given=GIVEN):
    return [
        {"id": page, "text": TEXTS[page], "reviewer": name} | answers
        for (page, name), answers in given.items()
    ]


def by_answer(given=GIVEN):
    return [
        {"id": page, "text": TEXTS[page], "reviewer": name, "item": item, "answer": answer}
        for (page, name), answers in given.items()
        for item, answer in answers.items()
    ]


def side_by_side():
    rows = {page: {"id": page, "text": text} for page, text in TEXTS.items()}
    for (page, name), answers in GIVEN.items():
        for item in RUBRIC.items:
            heading = f"{item.key}_{name}" if name.isascii() else f"{name}: {item.label['ar']}"
            rows[page][heading] = answers[item.key]
    return list(rows.values())


def numbered():
    return [row | {"page": row["id"], "id": n} for n, row in enumerate(by_review())]


def stored(study):
    reviews = Assignment.objects.filter(round__study=study)
    rows = reviews.values_list("round_page__page__given_id", "reviewer__name", "review__answers")
    return {(page, name): answers for page, name, answers in rows}


def states(round_):
    return dict(round_.pages.values_list("page__given_id", "state"))


@pytest.mark.parametrize("layout", [by_review, by_answer, side_by_side, numbered])
def test_reviews_come_in_as_reviews_in_any_layout_and_only_once(study, layout):
    imported = import_rows(study, layout())

    assert (imported.added, imported.reviews) == (3, 5)
    assert stored(study) == GIVEN
    assert states(imported.round) == {"a": "settled", "b": "differs", "c": "settled"}
    again = import_rows(study, by_review())
    assert (again.added, again.reviews, again.round, Review.objects.count()) == (0, 0, None, 5)


def test_imported_reviews_are_compared_settled_and_frozen(study, lead, as_lead):
    round_ = import_rows(study, by_review()).round

    selection = agreement.select(by=lead, rubric_version=study.current_rubric())
    raw = selection.on(RUBRIC.items[0]).statistics["percent_agreement"].value
    assert (selection.pages, raw) == (2, 0.5)
    consensus.settle(by=lead, page=round_.pages.get(state="differs"), choices={"authorship": "1"})
    version = rounds.close_round(by=lead, round_=round_)
    assert dict(version.pages.values_list("page__given_id", "answers")) == {
        "a": HIGH,
        "b": UNSURE,
        "c": LOW,
    }


def test_nothing_claims_that_imported_reviews_were_blind(study, as_lead):
    round_ = import_rows(study, by_review()).round

    assert not Review.objects.filter(is_blind=True).exists()
    for address in (f"/rounds/{round_.pk}/", f"/studies/{study.pk}/agreement/"):
        assert "cannot vouch" in as_lead.get(address).text


def test_a_member_gets_their_reviews_and_a_stranger_an_account_that_nobody_can_use(study):
    huda = factories.make_user("HUDA", study=study)
    outsider = factories.make_user("عمر")

    imported = import_rows(study, by_review())

    assert huda.assignments.count() == huda.sightings.count() == 3
    omar = User.objects.exclude(pk=outsider.pk).get(name="عمر")
    assert omar.assignments.count() == 2
    assert not (omar.is_active or omar.has_usable_password() or access.studies(omar).exists())
    assert "Reviewers with no account, kept by name: عمر." in map(str, imported.notes)


def test_a_name_that_two_members_share_needs_an_email_address(study):
    _, second = (factories.make_user("Huda", study=study) for _ in range(2))
    with pytest.raises(Refused, match="Several people in this study are called “Huda”"):
        import_rows(study, by_review())

    import_rows(study, by_review({("a", second.email.upper()): LOW}))
    assert second.assignments.count() == 1


def test_each_reviewer_may_hand_in_a_file_of_their_own(study):
    for name in ("Huda", "عمر"):
        rows = [row for row in by_review() if row.pop("reviewer") == name]
        round_ = import_rows(study, rows, reviewer=name).round

    assert stored(study) == GIVEN and study.rounds.count() == 1
    assert states(round_) == {"a": "settled", "b": "differs", "c": "settled"}
    assert (round_.reviewers_a_page, round_.pages.filter(in_sample=True).count()) == (2, 2)


@pytest.mark.parametrize("way", ["before", "after", "together"])
def test_final_answers_settle_the_pages_whose_reviews_differ(study, way):
    final = [{"id": "b", "text": TEXTS["b"]} | HIGH]
    together = [*by_review(), final[0] | {"reviewer": "Consensus"}]
    files = {"before": [final, by_review()], "after": [by_review(), final], "together": [together]}

    for rows in files[way]:
        import_rows(study, rows)

    page = study.rounds.get().pages.get(page__given_id="b")
    assert (page.state, page.consensus.answers, page.consensus.how) == ("settled", HIGH, "imported")
    assert stored(study) == GIVEN and page.in_sample


@pytest.mark.parametrize(
    ("rule", "state"),
    [("unanimous", "left out"), ("third reviewer", "differs"), ("majority only", "left out")],
)
def test_the_studys_rule_decides_what_a_difference_means(db, rule, state):
    study = factories.make_study(consensus_rule=rule)

    assert states(import_rows(study, by_review()).round)["b"] == state


def test_a_review_is_never_replaced_and_a_closed_round_takes_no_more(study, lead):
    round_ = import_rows(study, by_review()).round
    with pytest.raises(Refused, match=r"Row 2: .* a different review of “a” by Huda"):
        import_rows(study, by_review({("a", "Huda"): LOW}))

    rounds.close_round(by=lead, round_=round_, unsettled="leave out")

    assert import_rows(study, by_review()).reviews == 0
    with pytest.raises(Refused, match=r"is in round 1\. Reopen"):
        import_rows(study, by_review({("a", "Sami"): LOW}))


def test_agreement_uses_what_the_file_says_was_answered_before_comparing(study):
    rows = by_answer({("a", "Huda"): UNSURE, ("a", "عمر"): UNSURE})
    for row in rows:
        row["blind_answer"] = (LOW if row["reviewer"] == "Huda" else UNSURE)[row["item"]]
    rows[0] |= {"evidence": "0-3;٤-٨", "note": "بلا مؤلف\r\n"}

    round_ = import_rows(study, rows).round

    huda = round_.assignments.get(reviewer__name="Huda")
    assert (huda.blind_review.answers, huda.review.answers) == (LOW, UNSURE)
    assert huda.review.highlights == [Highlight(0, 3, "authorship"), Highlight(4, 8, "authorship")]
    assert (huda.review.note, states(round_)) == ("بلا مؤلف\r\n", {"a": "settled"})


def test_a_corrected_review_without_its_blind_answers_is_pointed_out(study):
    rows = [row | {"blind": int(at > 0)} for at, row in enumerate(by_review())]

    assert any("corrected later: 1." in str(note) for note in import_rows(study, rows).notes)


def test_faults_in_a_row_for_each_answer_are_all_named(study):
    rows = by_answer({("a", "Huda"): LOW, ("b", "Huda"): LOW, ("c", ""): LOW})
    rows[1]["answer"], rows[2]["evidence"] = "perhaps", "here"
    rows[16]["item"], rows[17]["evidence"] = "colour", "0-999"

    with pytest.raises(Faults) as refused:
        import_rows(study, rows)

    assert [(fault.row, fault.column) for fault in refused.value.faults] == [
        *[(3, "answer"), (4, "evidence"), (17, "item"), (17, "evidence")],
        *[(18, "item"), (32, "reviewer")],
    ]
    assert not User.objects.filter(is_active=False).exists()


def test_a_review_with_no_answers_is_counted_and_brings_only_its_page(study):
    imported = import_rows(study, by_review({("a", "Huda"): LOW, ("b", "Huda"): {}}))

    assert (imported.added, imported.reviews) == (2, 1)
    assert "Reviews with no answer at all were passed over: 1." in map(str, imported.notes)


def test_a_lead_who_owes_a_review_cannot_probe_a_colleagues_with_a_preview(study, lead):
    import_rows(study, [{"id": "a", "text": TEXTS["a"]}])
    huda = factories.make_user("Huda", study=study)
    factories.review_all(
        factories.start_round(study, [lead, huda], sample_size=1), huda, lambda _: LOW
    )

    for guess in (LOW, HIGH):
        with pytest.raises(Refused, match="already in a round"):
            import_rows(study, by_review({("a", "Huda"): guess}), dry_run=True)
    assert not lead.sightings.exists()


def test_sentence_marks_must_cover_every_sentence_of_the_text(db):
    study = factories.make_study(rubric=presets.built_in("honcode"))
    row = {"id": "a", "text": "Ask a doctor. Rest well.", "reviewer": "Huda"}

    with pytest.raises(Refused, match="Row 2, column “marks”"):
        import_rows(study, [row | {"marks": '{"0-13": "authority"}'}])
    assert import_rows(study, [row | {"marks": '{"0-13": "authority", "14-24": "none"}'}]).reviews
