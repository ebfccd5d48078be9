"""The methods, from the searches to the included pages."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Count, Max, Min, Q, QuerySet
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from annotator.exports.document import isolated
from annotator.models.pages import Page, Snapshot
from annotator.models.searches import ENGINES, PROVIDERS, Search
from annotator.services.collection import ranks, screening
from annotator.services.exporting.report.findings import Findings
from annotator.services.exporting.report.wording import count, counted, listed, period

MOST_TERMS = 12


def sentences(found: Findings) -> Iterator[str]:
    searches = found.study.searches.select_related("term").prefetch_related("files")
    done = searches.order_by("term", "pk").annotate(
        deepest=Max("hits__rank"), first=Min("hits__found_at"), last=Max("hits__found_at")
    )
    if searched := list(done.filter(deepest__isnull=False)):
        yield from _searching(searched)
    yield from _screening(found)


def _searching(searches: list) -> Iterator[str]:
    terms = list(dict.fromkeys(search.term.text for search in searches))
    engines = [name for key, name in ENGINES.items() if any(s.engine == key for s in searches)]
    yield _("We searched %(engines)s %(when)s.") % {
        "engines": listed(map(isolated, engines)),
        "when": period(min(s.first for s in searches), max(s.last for s in searches)),
    }
    if len(terms) > MOST_TERMS:
        yield _("We used %(terms)s search terms.") % {"terms": count(len(terms))}
    else:
        quoted = (_("“%(term)s”") % {"term": isolated(term)} for term in terms)
        yield _("We searched for %(terms)s.") % {"terms": listed(quoted)}
    made = len({(search.term_id, search.engine) for search in searches})
    if made < (possible := len(terms) * len(engines)):
        yield _(
            "Not every term has results from every engine (%(made)s of %(possible)s combinations)."
        ) % {"made": count(made), "possible": count(possible)}
    yield _("Searches were set to %(places)s.") % {
        "places": listed(dict.fromkeys(map(_place, searches)))
    }
    least, most = min(s.deepest for s in searches), max(s.deepest for s in searches)
    if least == most:
        yield _("Each search's organic results were collected down to rank %(rank)s.") % {
            "rank": most
        }
    else:
        yield _(
            "Organic results were collected down to rank %(least)s to %(most)s, depending on the "
            "search."
        ) % {"least": least, "most": most}
    if with_gaps := sum(map(_has_gap, searches)):
        yield _("Some searches (n = %(searches)s) have gaps between their saved result pages.") % {
            "searches": count(with_gaps)
        }
    ways = dict.fromkeys(
        isolated(PROVIDERS[s.provider]) if s.provider else _("result pages saved from a browser")
        for s in searches
    )
    yield _("They were obtained through %(ways)s.") % {"ways": listed(ways)}


def _has_gap(search: Any) -> bool:
    """Only saved result pages can leave one."""
    return bool(search.files.all()) and any(r < search.deepest for r in ranks.missing(search))


def _place(search: Search) -> str:
    from babel import Locale

    names = Locale(get_language())
    language = names.languages.get(search.language, search.language)
    country = search.country.upper()
    return f"{language} ({names.territories.get(country, country)})" if country else language


def _screening(found: Findings) -> Iterator[str]:
    if not (flow := found.flow).identified:
        return
    yield _("We identified %(records)s records (%(sources)s).") % {
        "records": count(flow.identified),
        "sources": counted(flow.sources),
    }
    if flow.duplicates:
        yield _("Duplicates were removed (n = %(records)s).") % {"records": count(flow.duplicates)}
    if flow.unresolved:
        yield _("Some results' links could not be resolved (n = %(records)s).") % {
            "records": count(flow.unresolved)
        }
    if flow.excluded:
        yield _("Of %(pages)s distinct pages, we excluded %(excluded)s (%(reasons)s).") % {
            "pages": count(flow.distinct),
            "excluded": count(flow.excluded),
            "reasons": counted(flow.exclusions),
        }
    if proposed := screening.decided_by_proposal(found.study):
        yield _(
            "For some pages (n = %(pages)s), the software's proposal to include or exclude was "
            "accepted in bulk."
        ) % {"pages": count(len(proposed))}
        if found.study.post_filters.exists():
            yield _("A filter, trained on the lead's own decisions, also made proposals.")
    if flow.undecided:
        yield _("Others have yet to be screened (n = %(pages)s).") % {
            "pages": count(flow.undecided)
        }
    yield _("The number of pages included was %(pages)s.") % {"pages": count(flow.included)}
    yield from _saving(found.study.pages.filter(decision=Page.Decision.INCLUDED))


def _saving(included: QuerySet[Page]) -> Iterator[str]:
    """Of an imported text or file, Miyar knows only when it arrived."""
    is_imported = Q(outcome="") | Q(source=Page.Source.FILE)
    # The first and the last by id, since reading every date would read every text.
    ends = included.aggregate(
        first=Min("snapshot", filter=~is_imported),
        last=Max("snapshot", filter=~is_imported),
        imported=Count("snapshot", filter=is_imported),
    )
    imported = ends.pop("imported")
    if taken := sorted(
        Snapshot.objects.filter(pk__in=ends.values()).values_list("taken_at", flat=True)
    ):
        yield _("Their content was saved %(when)s.") % {"when": period(taken[0], taken[-1])}
    if imported and taken:
        yield _(
            "The exceptions were imported, having been saved elsewhere on dates not recorded "
            "(n = %(pages)s)."
        ) % {"pages": count(imported)}
    elif imported:
        yield _("Their content was saved elsewhere, on dates not recorded, and imported.")
