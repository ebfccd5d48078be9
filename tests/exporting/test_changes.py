import pytest
from django.urls import reverse

from annotator.models.studies import RubricVersion
from annotator.services import consensus, rounds
from annotator.services.exporting.changes import between
from language.messages import Refused
from tests import factories
from tests.app.test_datasets import close_with
from tests.factories import answers, make_pages, start_round, submit


def why(lead, earlier, later):
    """By kind: each page, with its reasons."""
    found = between(by=lead, earlier=earlier, later=later)
    return {
        kind: {change.page: " ".join(map(str, change.why)) for change in found.explained(rows)}
        for kind, rows in found.rows.items()
        if rows
    }


def test_any_earlier_version_can_be_compared(client, study, lead):
    pages = make_pages(study, 6)
    first = close_with(study, lead, zip(pages, (7, 14, 28, 20), strict=False))
    close_with(study, lead, [(pages[4], 39)])
    study.pages.filter(pk=pages[3].pk).update(decision="excluded")
    third = close_with(study, lead, [(pages[5], 30)])

    assert why(lead, first, third) == {
        "added": {
            pages[4]: "Its answers were imported in round 2.",
            pages[5]: "Its answers were imported in round 3.",
        },
        "removed": {pages[3]: "It was excluded in screening."},
        "labels": {pages[1]: "The cut-off moved from 14 to 16.52."},
    }
    with pytest.raises(Refused, match="earlier"):
        between(by=lead, earlier=third, later=first)

    client.force_login(lead)
    for kind, version, page in [("added", third, 4), ("removed", first, 3), ("labels", third, 1)]:
        listed = client.get(reverse("dataset-changes", args=[third.pk]), {"since": 1, "kind": kind})
        row = version.pages.get(page=pages[page])
        assert reverse("compare", args=[row.round_page_id]) in listed.text


def test_changed_answers_are_listed_with_who_changed_them(client, version, lead, rubric):
    round_ = version.round
    resettled, corrected, dropped = round_.pages.order_by("page")[:3]
    rounds.reopen_round(by=lead, round_=round_)
    consensus.settle(by=lead, page=resettled, choices={"currency": "1"})
    for assignment in corrected.assignments.all():
        submit(assignment, answers(rubric, 1))
    consensus.leave_out(by=lead, page=dropped)
    later = rounds.close_round(by=lead, round_=round_)

    found = why(lead, version, later)

    assert found["answers"] == {
        resettled.page: "A lead settled it anew in round 1.",
        corrected.page: "A review of round 1 was corrected.",
    }
    assert found["labels"][corrected.page] == "A review of round 1 was corrected."
    assert found["removed"] == {dropped.page: "A lead left it out as broken or ineligible."}
    client.force_login(lead)
    shown = client.get(reverse("dataset-changes", args=[later.pk]), {"kind": "answers"}).text
    assert "from “<bdi>No</bdi>” to “<bdi>Yes</bdi>”" in shown and "<script>alert" not in shown


def test_changes_are_withheld_from_a_lead_who_owes_reviews(client, study, lead):
    pages = make_pages(study, 3)
    close_with(study, lead, zip(pages, (7, 28), strict=False))
    second = close_with(study, lead, [(pages[2], 39)])
    viewer = factories.make_user("Viewer", study=study, role="lead")
    RubricVersion.objects.create(study=study, name="quality-15", number=2, rubric=second.rubric)
    start_round(study, [viewer, factories.make_user("D", study=study)], sample_size=3)
    client.force_login(viewer)

    shown = client.get(reverse("dataset-changes", args=[second.pk])).text

    assert "await your review" in shown and "Pages added" not in shown
