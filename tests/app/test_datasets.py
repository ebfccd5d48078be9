from django.urls import reverse
from msgspec.structs import replace

from annotator.services import rounds, rubrics
from tests import factories
from tests.factories import answers, make_page, make_pages


def scoring(rubric, raw):
    """Answers that add up to `raw`."""
    given, left = answers(rubric), raw - 6
    for item in rubric.items:
        step = min(left, len(item.options) - 1)
        given[item.key], left = item.options[step].key, left - step
    return given


def close_with(study, lead, scored):
    version = study.current_rubric()
    given = [(page, scoring(version.rubric, raw)) for page, raw in scored]
    round_ = factories.import_answers(by=lead, rubric_version=version, answers=given)
    return rounds.close_round(by=lead, round_=round_)


def labels(version):
    return list(version.pages.order_by("raw").values_list("label", flat=True))


def test_a_tie_at_the_cutoff_is_high(study, lead):
    version = close_with(study, lead, zip(make_pages(study, 4), (7, 13, 14, 28), strict=True))

    assert labels(version) == ["low", "low", "high", "high"]
    assert (version.cutoff.raw, version.high, version.low) == (14, 2, 2)


def test_a_later_version_moves_the_cutoff_and_lists_what_changed(client, study, lead):
    pages = make_pages(study, 4)
    first = close_with(study, lead, zip(pages, (7, 14, 28), strict=False))

    second = close_with(study, lead, [(pages[3], 39)])

    assert labels(first) == ["low", "high", "high"]
    assert labels(second) == ["low", "low", "high", "high"]
    client.force_login(lead)
    changed = client.get(reverse("dataset-changes", args=[second.pk])).context["page"]
    assert [row.page for row in changed] == [pages[1]]


def test_equal_scores_give_no_labels_and_say_so(client, study, lead):
    version = close_with(study, lead, [(page, 20) for page in make_pages(study, 2)])

    client.force_login(lead)
    assert labels(version) == ["", ""]
    assert str(version.cutoff.reason) in client.get(reverse("dataset", args=[version.pk])).text


def test_later_pages_join_their_sites_and_their_copies_side(study, lead):
    first = close_with(study, lead, [(p, 6 + n) for n, p in enumerate(make_pages(study, 20))])
    tested, trained = (first.pages.filter(side=side).first() for side in ("test", "develop"))
    same_site = make_page(study, site=tested.page.site)
    copied = make_page(study, tested.snapshot.text + " انتهى")
    bridge = make_page(study, tested.snapshot.text, site=trained.page.site)

    second = close_with(study, lead, [(same_site, 10), (copied, 10), (bridge, 10)])

    sides = dict(second.pages.values_list("page", "side"))
    assert (first.unit, first.test_size) == ("site", 6)
    assert dict(first.pages.values_list("page", "side")).items() <= sides.items()
    assert [sides[p.pk] for p in (same_site, copied, bridge)] == ["test", "test", "left out"]


def test_closing_again_with_nothing_changed_makes_no_new_version(study, lead):
    version = close_with(study, lead, zip(make_pages(study, 2), (7, 28), strict=True))
    rounds.reopen_round(by=lead, round_=version.round)

    assert rounds.close_round(by=lead, round_=version.round) is None
    assert study.dataset_versions.count() == 1


def test_a_version_is_compared_with_the_last_one_on_its_own_scales(study, lead):
    scored = list(zip(make_pages(study, 2), (7, 28), strict=True))
    first = close_with(study, lead, scored)
    rubrics.edit(by=lead, study=study, change=lambda old: replace(old, rule="range"))
    rubrics.save_draft(by=lead, study=study)

    second = close_with(study, lead, scored)
    assert second and second.cutoff != first.cutoff

    close_with(study, lead, [(make_page(study), 20)])
    rounds.reopen_round(by=lead, round_=first.round)
    assert rounds.close_round(by=lead, round_=first.round) is None
