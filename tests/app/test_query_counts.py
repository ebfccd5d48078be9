import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotator.models.rounds import Assignment
from annotator.services import sample_study
from tests import factories
from tests.app.addresses import addresses, full_study


def query_counts(client, monkeypatch, pages):
    call_command("flush", interactive=False)
    monkeypatch.setattr(sample_study, "FIRST_ROUND", pages)
    monkeypatch.setattr(sample_study, "DOUBLE_CODED", pages // 2)
    admin = factories.make_user("Admin", is_admin=True)
    study = full_study(admin)
    for number in range(pages // 10):
        round_ = study.rounds.get(number=2)
        round_.reviewers.add(factories.make_user(f"Reviewer {number}", study=study))
    client.force_login(admin)
    client.get(f"/rounds/{round_.pk}/next/")
    own = Assignment.objects.get(reviewer=admin)
    counts = {}
    for address in addresses(assignment=own, snapshot=own.round_page.snapshot):
        client.get(address.url)  # The first visit records what the admin has now seen.
        with CaptureQueriesContext(connection) as queries:
            client.get(address.url)
        counts[address.name, address.url.partition("?")[2]] = len(queries)
    return counts


@pytest.mark.django_db(transaction=True)
def test_no_screen_makes_more_queries_in_a_larger_study(client, monkeypatch):
    small = query_counts(client, monkeypatch, pages=32)
    large = query_counts(client, monkeypatch, pages=64)

    assert {screen: (small[screen], n) for screen, n in large.items() if n > small[screen]} == {}
