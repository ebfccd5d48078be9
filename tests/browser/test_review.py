import re

import pytest
from django.contrib.sessions.models import Session
from django.urls import reverse
from msgspec.structs import replace
from playwright.sync_api import expect

from annotator.domain import presets
from annotator.domain.rubric import Condition
from annotator.models.rounds import Assignment, Review
from tests import factories
from tests.browser.conftest import check_screen

pytestmark = pytest.mark.django_db(transaction=True)

KEYS = "101010101" + "543215"
SELECT = """([block, from, to]) => {
    const node = document.querySelectorAll("#text [data-start]")[block].firstChild;
    getSelection().setBaseAndExtent(node, from, node, to);
}"""
LETTERS = """() => [...document.querySelectorAll("#text [data-start]")].flatMap(({firstChild}) =>
    [...Array(firstChild.length).keys()].map(at => {
        const range = new Range();
        range.setStart(firstChild, at); range.setEnd(firstChild, at + 1);
        const {x, width} = range.getBoundingClientRect();
        return [x, width];
    }))"""


@pytest.fixture
def begin(study, reviewers, tab_for):
    """The review screen, on the first of some pages."""

    def begin(*texts, language="en"):
        for text in texts or [None, None]:
            factories.make_page(study, text)
        round_ = factories.start_round(study, reviewers[:1], sample_size=0)
        tab = tab_for(reviewers[0], language)
        tab.goto(reverse("review-next", args=[round_.pk]))
        ready(tab)
        return tab

    return begin


def ready(tab):
    expect(tab.locator(".item.current")).to_be_visible()


def status_is(tab, state):
    expect(tab.locator("#status")).to_have_attribute("data-state", state)


def chosen(tab):
    return "".join(tab.eval_on_selector_all("#review :checked", "all => all.map(a => a.value)"))


def type_on_an_arabic_layout(tab, digits):
    keyboard = tab.context.new_cdp_session(tab)
    for digit in digits:
        key = {"code": f"Digit{digit}", "key": "٠١٢٣٤٥"[int(digit)]}
        for kind in ("keyDown", "keyUp"):
            keyboard.send("Input.dispatchKeyEvent", key | {"type": kind})


def test_a_slow_save_does_not_hide_that_answers_are_missing(begin):
    tab, held = begin(), []
    tab.route("**/draft/", lambda route: held.append(route))
    with tab.expect_request("**/draft/"):
        tab.keyboard.type("1")
    tab.keyboard.press("Enter")
    status_is(tab, "missing")

    held[0].continue_()

    tab.wait_for_function("() => !localStorage.length")
    status_is(tab, "missing")


@pytest.mark.parametrize("language", ["ar", "en"])
def test_a_review_from_the_keyboard_alone(begin, language):
    tab = begin(language=language)
    first = tab.url
    press = type_on_an_arabic_layout if language == "ar" else lambda t, keys: t.keyboard.type(keys)

    press(tab, KEYS[:14])
    tab.keyboard.press("Enter")
    status_is(tab, "missing")
    press(tab, KEYS[14])
    tab.keyboard.press("KeyC")
    tab.keyboard.type("note 1")
    tab.keyboard.press("Escape")
    tab.keyboard.press("Enter")

    expect(tab).not_to_have_url(first)
    review = Review.objects.get()
    rubric = review.assignment.round.rubric
    assert ("".join(review.answers[i.key] for i in rubric.items), review.note) == (KEYS, "note 1")
    assert chosen(tab) == ""
    assert tab.locator("#text").evaluate("text => getComputedStyle(text).direction") == "rtl"
    press(tab, KEYS)
    tab.keyboard.press("Enter")
    expect(tab).to_have_url(re.compile("/mine/"))
    assert Review.objects.count() == 2


@pytest.mark.parametrize("language", ["ar", "en"])
def test_going_offline_loses_nothing(begin, language):
    tab = begin(language=language)
    tab.keyboard.type(KEYS[:3])
    status_is(tab, "saved")

    tab.context.set_offline(True)
    tab.keyboard.type(KEYS[3:])
    tab.keyboard.press("Enter")
    status_is(tab, "offline")
    check_screen(tab, "review-offline")
    tab.context.set_offline(False)

    status_is(tab, "saved")
    tab.reload()
    assert chosen(tab) == KEYS


def test_a_tab_closed_while_offline_delivers_its_answers_later(begin):
    tab = begin()
    address, browser = tab.url, tab.context
    browser.set_offline(True)
    tab.keyboard.type("110")
    status_is(tab, "offline")
    tab.close()
    browser.set_offline(False)

    tab = browser.new_page()
    tab.goto(address)

    expect(tab.locator("#review :checked")).to_have_count(3)
    assert len(Assignment.objects.exclude(draft=None).get().draft.answers) == 3


def test_an_expired_sign_in_loses_nothing(begin, reviewers):
    tab = begin()
    Session.objects.all().delete()
    tab.keyboard.type("1101")
    status_is(tab, "signed-out")

    tab.locator("#status").get_by_role("link", name="Sign in").click()
    tab.get_by_label("Email address").fill(reviewers[0].email)
    tab.get_by_label("Password").fill(factories.PASSWORD)
    tab.get_by_role("button", name="Sign in").click()

    expect(tab.locator("#review :checked")).to_have_count(4)


def test_a_stale_tab_shows_both_versions(begin):
    first = begin()
    second = first.context.new_page()
    second.goto(first.url)
    ready(second)
    first.keyboard.type("1")
    status_is(first, "saved")

    second.keyboard.type("0")

    expect(second.get_by_text("This page was changed in two tabs")).to_be_visible()
    check_screen(second, "review-conflict")
    second.get_by_role("button", name="Keep the second").click()
    expect(second.locator(".conflict")).to_have_count(0)
    ready(second)
    assert chosen(second) == "0"


@pytest.mark.parametrize(
    ("text", "selection", "quote"),
    [
        ("يجب قياس ضغط الدم كل صباح", (0, 13, 20), "الدم كل"),
        ("يجب قياس ضغط الدم كل صباح", (0, 5, 6), "ي"),
        ("سطر أول\r\n\r\nسطر ثان\r\nآخر كلمة", (2, 4, 8), "كلمة"),
        ("قلب 💓💊 سليم & <b>قوي</b>", (0, 9, 13), "سليم"),
        ("نُشر عام 2024 في المجلة", (0, 9, 11), "20"),
    ],
)
def test_a_passage_is_stored_exactly_and_moves_no_letter(begin, text, selection, quote):
    tab = begin(text, language="ar")
    tab.evaluate("document.fonts.ready")
    before = tab.evaluate(LETTERS)

    tab.keyboard.press("ArrowDown")
    tab.evaluate(SELECT, selection)
    expect(tab.locator("#attach")).to_be_visible()
    tab.keyboard.press("KeyE")
    status_is(tab, "saved")

    [passage] = Assignment.objects.get().draft.highlights
    assert (text[passage.start : passage.end], passage.item) == (quote, "currency")
    assert tab.evaluate(LETTERS) == before
    tab.reload()
    expect(tab.locator("[data-item=currency] .quote")).to_have_text(quote)
    assert tab.evaluate("[...CSS.highlights.get('evidence')].join()") == quote


def test_a_passage_is_attached_and_removed_with_the_mouse(begin):
    tab = begin("Ask your doctor first.")
    tab.locator("#text p").dblclick(position={"x": 8, "y": 12})
    tab.get_by_label("Evidence for").select_option("complementarity")
    tab.get_by_role("button", name="Attach").click()
    expect(tab.locator("[data-item=complementarity] .quote")).to_have_text("Ask")

    tab.get_by_label("Remove this passage").click()

    status_is(tab, "saved")
    assert Assignment.objects.get().draft.highlights == []


def test_a_hidden_item_is_passed_over(tab_for):
    rubric = presets.built_in("quality-15")
    currency = replace(rubric.items[1], shown_if=Condition("authorship", ["1"]))
    items = [rubric.items[0], currency, *rubric.items[2:]]
    study = factories.make_study(rubric=replace(rubric, items=items, rule="share"))
    factories.make_page(study)
    round_ = factories.start_round(study, [factories.lead_of(study)], sample_size=0)
    tab = tab_for(factories.lead_of(study))
    tab.goto(reverse("review-next", args=[round_.pk]))
    ready(tab)

    tab.keyboard.type("0" + KEYS[2:] + "\n")

    expect(tab).to_have_url(re.compile("/mine/"))
    assert Review.objects.get().answers["currency"] == "na"


def test_skipping_flagging_and_correcting(begin):
    tab = begin(None, None, None)
    skipped = tab.url
    tab.keyboard.press("KeyS")
    expect(tab).not_to_have_url(skipped)
    ready(tab)
    tab.keyboard.press("KeyF")
    tab.get_by_label("The page is broken").check()
    with tab.expect_navigation():
        tab.get_by_role("button", name="Flag and go on").click()
    ready(tab)
    tab.keyboard.type(KEYS + "\n")
    expect(tab).to_have_url(skipped)

    tab.get_by_role("link", name="Previous").click()
    expect(tab.get_by_text("You submitted this")).to_be_visible()
    ready(tab)
    tab.keyboard.type("0\n")

    expect(tab).to_have_url(skipped)
    assert [r.answers["authorship"] for r in Review.objects.order_by("pk")] == ["1", "0"]
    assert Assignment.objects.filter(flag="broken").count() == 1


def test_the_screen_needs_little_script(begin):
    tab = begin()

    sizes = tab.evaluate(
        """performance.getEntriesByType("resource")
            .filter(entry => entry.name.endsWith(".js")).map(entry => entry.decodedBodySize)"""
    )

    assert 0 < sum(sizes) < 100_000


def test_the_next_page_keeps_nothing_of_the_last_but_the_empty_form(begin):
    tab = begin(None, None, None)
    first = tab.url
    tab.locator("#review").evaluate("form => form.wasHere = true")
    tab.keyboard.type("\nx" + KEYS + "ca note")
    tab.keyboard.press("Escape")
    tab.evaluate(SELECT, (0, 0, 3))
    tab.get_by_role("button", name="Attach").click()
    tab.keyboard.press("Enter")
    expect(tab).not_to_have_url(first)
    # What a reviewer can see or send, but for the tokens, which are never the same twice.
    state = """() => [...document.querySelectorAll("main, main *")].map((part) => [
        part.getAttributeNames().map((name) => part.getAttribute(name)),
        part.value, part.checked, part.scrollTop, part.children.length || part.textContent,
    ]).filter(([given]) => !["tab", "csrfmiddlewaretoken", "seconds"].includes(given[1]))"""

    assert tab.locator("#review").evaluate("form => form.wasHere")
    turned = tab.evaluate(state)
    tab.reload()
    ready(tab)
    assert turned == tab.evaluate(state)
