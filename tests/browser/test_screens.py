import pytest
from django.urls import reverse

from annotator.domain.review import Highlight
from annotator.services import accounts, assignments, rounds, sample_study
from tests import factories
from tests.browser.conftest import check_screen

pytestmark = pytest.mark.django_db(transaction=True)
languages = pytest.mark.parametrize("language", ["ar", "en"])


def look_at(tab, screens):
    for name, *arguments in screens:
        assert tab.goto(reverse(name, args=arguments)).ok
        check_screen(tab, name)


@languages
def test_the_first_screens_are_accessible(new_tab, tab_for, live_server, language):
    token = accounts.first_admin_token()
    look_at(new_tab(live_server.url, language), [("sign-in",), ("join", token)])

    tab = tab_for(factories.make_user("Admin", is_admin=True), language)
    look_at(tab, [("home",), ("study-new",), ("people",)])
    assert tab.get_attribute("html", "dir") == {"ar": "rtl", "en": "ltr"}[language]


def test_the_language_switches_and_stays(tab_for, lead):
    tab = tab_for(lead)
    tab.goto("/")

    tab.get_by_role("button", name="العربية").click()
    tab.get_by_role("link", name="دراسة جديدة").click()

    tab.get_by_role("heading", name="دراسة جديدة").wait_for()
    assert tab.evaluate("document.fonts.load('1em Plex', 'معيار').then(fonts => fonts.length)")


@languages
def test_the_screens_of_a_study_are_accessible(tab_for, admin, language):
    study = sample_study.add(by=admin)
    factories.run_jobs()
    round_, rubric = study.rounds.get(number=2), study.current_rubric().rubric
    differs = round_.pages.filter(state="differs").first()
    for assignment in differs.assignments.all():
        marked = [Highlight(0, 20 + assignment.pk % 9, item.key) for item in rubric.items]
        factories.submit(assignment, assignment.review.answers, highlights=marked, note="ملاحظة")
    own = assignments.next_for(by=admin, round_=round_)
    practice = rounds.start_practice(
        by=admin,
        rubric_version=round_.rubric_version,
        reviewers=[admin],
        size=2,
        pass_mark=80,
        seed=1,
    )
    practised = practice.assignments.first()
    factories.submit(practised, factories.answers(rubric))

    look_at(
        tab_for(admin, language),
        [
            *[(name, study.pk) for name in ("study", "team", "history", "rounds", "round-new")],
            ("round", round_.pk),
            ("round-pages", round_.pk),
            ("compare", differs.pk),
            ("review", own),
            ("review-feedback", practised.pk),
            ("my-reviews", practice.pk),
            ("dataset", study.dataset_versions.get().pk),
        ],
    )
