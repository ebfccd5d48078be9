import contextlib
import re

import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotator.figures.flow import boxes
from annotator.models.searches import Hit, SavedResults
from annotator.services.collection import addresses, flow, reasons, screening, searches, texts
from annotator.services.collection.screening import Verdict
from language.messages import Refused
from tests.collection.helpers import add_results, google_page, undecided

URLS = [f"https://a.example/{n}" for n in range(5)]
OPAQUE = "https://www.google.com/goto?url=CAES"
KINDS = ["results", "results", "list", "text", "include", "exclude", "merge", "undo", "take back"]
STEPS = st.tuples(st.sampled_from(KINDS), st.lists(st.integers(0, 5), min_size=2, max_size=5))


def take(study, lead, kind, numbers):
    def pick(rows, at=0):
        rows = list(rows.order_by("pk"))
        if not rows:
            raise Refused("Nothing to pick.")
        return rows[numbers[at] % len(rows)]

    def decide(*verdict):
        chosen = study.pages.filter(pk=pick(study.pages).pk)
        screening.decide(by=lead, study=study, chosen=chosen, verdict=Verdict(*verdict))

    urls, given = [[*URLS, OPAQUE][n] for n in numbers], {"by": lead, "study": study}
    {
        "results": lambda: add_results(study, {"a": google_page(pick(study.terms).text, urls)}),
        "list": lambda: addresses.add_addresses(**given, text="\n".join(urls)),
        "text": lambda: texts.add_texts(**given, texts=[texts.Text("نص", url=u) for u in urls]),
        "include": lambda: decide("included"),
        "exclude": lambda: decide("excluded", reasons.of(study)[numbers[1]].pk),
        "merge": lambda: decide("duplicate", None, pick(study.pages, 1).pk),
        "undo": lambda: screening.undo(by=lead, screening=pick(study.screenings)),
        "take back": lambda: searches.remove_file(by=lead, file=pick(SavedResults.objects)),
    }[kind]()


@settings(max_examples=30, suppress_health_check=list(HealthCheck))
@given(steps=st.lists(STEPS, min_size=6, max_size=12))
def test_the_figure_adds_up_whatever_the_lead_does(study, lead, steps):
    with transaction.atomic():
        for step in steps:
            with contextlib.suppress(Refused):
                take(study, lead, *step)
        drawn = boxes(counts := flow.flow_of(study))

        # Counted again from the rows: all records but one of each page that was not merged.
        duplicates = sum(
            page.hits.count() + (page.source != "search") - (page.decision != "duplicate")
            for page in study.pages.all()
        )
        assert counts.duplicates == duplicates >= 0
        assert counts.unresolved == Hit.objects.filter(page=None).count()
        left = drawn[0].total
        for box in drawn:
            assert not box.parts or box.total == sum(count for _, count in box.parts)
            left -= box.total if box.is_aside else 0
            assert box.is_aside or box.total == left
        assert left == study.pages.filter(decision="included").count()
        transaction.set_rollback(True)


@pytest.mark.parametrize("language, words", [("en", "Forum"), ("ar", "منتدى")])
def test_the_figure_downloads_in_either_language(as_lead, study, lead, language, words):
    for proposal in ("forum", "forum", ""):
        undecided(study, proposal=proposal)
    screening.accept_proposals(by=lead, study=study)
    at = f"/studies/{study.pk}/screening/flow"

    # Matplotlib draws letters as outlines, and names each text in a comment.
    drawn = re.findall("<!-- (.*?) -->", as_lead.get(f"{at}.svg?language={language}").text)

    assert drawn[drawn.index(words) + 1] == "2" and (drawn[1], drawn[-1]) == ("3", "1")
    assert as_lead.get(f"{at}.png?language={language}").content.startswith(b"\x89PNG")
