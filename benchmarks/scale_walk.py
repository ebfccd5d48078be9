"""Timing every address of one study, and its main actions, through the whole of Django."""

import re
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import Any

from django.apps import apps
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from annotator.models.accounts import User
from annotator.models.rounds import Assignment, Round, RoundPage
from annotator.services import accounts, assignments
from annotator.web.learning.run import TABS
from benchmarks import filling, pages, servers

REPEATS = 3
# One visit is enough of what takes longer than this.
SLOW_SECONDS = 3
# Other views of one address, which read other rows.
QUERIES = {
    "dataset": ["page=9999"],
    "report-figure": ["name=scores", "name=items", "name=quality"],
    "history": ["page=9999"],
    "pages": ["page=9999", "q=الدم", "q=nowhere", "q=(499)", "decision=included"],
    "round-pages": ["state=settled", "state=settled&page=9999", "state=in+review"],
    "run": [f"tab={tab}" for tab in TABS],
    "dataset-download": ["format=csv"],
    "study-download": ["what=reviews&format=csv", "what=pages&format=csv"],
}
AS_REVIEWER = ("review", "my-reviews", "api:get_assignment", "api:list_queues")

Visit = Callable[[], Any]


def walk(only: str, cpu: bool) -> dict[str, dict[str, float]]:
    """By name: the seconds of the first visit, and the median of the next few."""
    import_module("annotator.web.wsgi")  # Sets the process up as the server's.
    clock = time.process_time if cpu else time.perf_counter
    timed = {name: _time(visit, clock) for name, visit in visits() if re.search(only, name)}
    return {name: seconds for name, seconds in timed.items() if seconds}


def visits() -> Iterator[tuple[str, Visit]]:
    round_ = Round.objects.latest("pk")
    admin, member = User.objects.get(is_admin=True), round_.reviewers.earliest("pk")
    lead, reviewer = _client(admin), _client(member)
    own = Assignment.objects.get(pk=assignments.next_for(by=member, round_=round_) or 0)
    differing = round_.pages.filter(state=RoundPage.State.DIFFERS).earliest("pk")
    chosen = {"assignment": own, "round": round_, "round_page": differing}
    for name, parameters in _routes(get_resolver()):
        values = {parameter: _value(parameter, chosen) for parameter in parameters}
        if None in values.values():
            servers.note(f"Not timed, for want of a row to show: {name}")
            continue
        client = reviewer if name.startswith(AS_REVIEWER) else lead
        for query in ["", *(f"?{query}" for query in QUERIES.get(name, []))]:
            yield name + query, partial(client.get, reverse(name, kwargs=values) + query)
    yield "home, for a reviewer", partial(reviewer.get, reverse("home"))
    yield "study, for a reviewer", partial(reviewer.get, reverse("study", args=[round_.study_id]))
    review = {f"item-{key}": given for key, given in next(pages.invent(1)).answers.items()}
    review |= {"tab": "walk", "version": str(own.version)}
    for client, name, row, fields in [
        (reviewer, "review", own, review),
        (reviewer, "review-draft", own, review),
        (reviewer, "review-skip", own, {}),
        (reviewer, "review-flag", own, {"flag-reason": "broken"}),
        (lead, "compare", differing, review),
        (lead, "leave-out", differing, {}),
        (lead, "round-close", round_, {"unsettled": "leave out"}),
    ]:
        yield f"POST {name}", partial(_undone, client, reverse(name, args=[row.pk]), fields)


def _client(user: User) -> Client:
    user.tokens.all().delete()
    token = accounts.create_token(by=user, name="Walk")
    headers = {"Host": "localhost", "Authorization": f"Bearer {token}"}
    client = Client(headers=headers)
    client.cookies["sessionid"] = filling.session_of(user)
    return client


def _routes(
    resolver: URLResolver, prefix: str = "", parameters: tuple[str, ...] = ()
) -> Iterator[tuple[str, tuple[str, ...]]]:
    for entry in resolver.url_patterns:
        names = (*parameters, *entry.pattern.converters)
        if isinstance(entry, URLResolver):
            yield from _routes(entry, f"{entry.namespace}:" if entry.namespace else prefix, names)
        elif entry.name:
            yield prefix + entry.name, names


def _value(parameter: str, chosen: dict[str, Any]) -> object:
    """A parameter is named for its table, and takes the row chosen for it or else the first."""
    if not parameter.endswith("_id"):
        return {"extension": "svg"}.get(parameter)
    table = parameter.removesuffix("_id")
    rows = apps.get_model("annotator", table.replace("_", "")).objects.order_by("pk")
    return getattr(chosen.get(table) or rows.first(), "pk", None)


def _undone(client: Client, address: str, fields: dict[str, str]) -> Any:
    with transaction.atomic():
        response = client.post(address, fields)
        transaction.set_rollback(True)
    if response.status_code not in (204, 302):
        raise SystemExit(f"POST {address} was not accepted ({response.status_code}).")
    return response


def _time(visit: Visit, clock: Callable[[], float]) -> dict[str, float] | None:
    """None for an address that shows nothing, such as one that takes only posts."""
    taken: list[float] = []
    while len(taken) <= REPEATS and sum(taken[1:]) < SLOW_SECONDS:
        began = clock()
        response = visit()
        for _ in response:
            pass
        taken.append(clock() - began)
        if response.status_code >= 400:
            return None
    return {"first": taken[0], "then": statistics.median(taken[1:])}
