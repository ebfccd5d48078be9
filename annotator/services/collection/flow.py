"""Counting a study's records from identified to included."""

from collections import Counter

from django.db.models import Count

from annotator.domain.flow import Flow
from annotator.models.pages import Page
from annotator.models.searches import ENGINES, Hit
from annotator.models.studies import Study


def flow_of(study: Study) -> Flow:
    """Three queries. Sources and reasons are worded in the active language."""
    kinds = study.pages.values_list("source", "decision", "reason").annotate(Count("pk"))
    sources: Counter[str] = Counter()
    decisions: Counter[str] = Counter()
    reasons: Counter[int] = Counter()
    for source, decision, reason, count in kinds:
        sources[source] += count
        decisions[decision] += count
        if decision == Page.Decision.EXCLUDED:
            reasons[reason] += count
    hits = Hit.objects.filter(search__study=study).values_list("search__engine")
    engines = list(hits.annotate(Count("pk"), Count("page")).order_by("-search__engine"))
    # A page that a search found is counted through its hits.
    del sources[Page.Source.SEARCH]
    wordings = {reason.pk: str(reason) for reason in study.reasons.all()}
    return Flow(
        sources=[(ENGINES[engine], count) for engine, count, _ in engines]
        + [(str(source.label), sources[source]) for source in Page.Source if sources[source]],
        unresolved=sum(count - resolved for _, count, resolved in engines),
        exclusions=[(wordings.get(pk, "–"), count) for pk, count in reasons.most_common()],
        undecided=decisions[Page.Decision.UNDECIDED],
        included=decisions[Page.Decision.INCLUDED],
    )
