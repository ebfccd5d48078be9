"""A study's searches: planning them, paying for them, and seeing how deep each got."""

from typing import Any

from django import forms
from django.db.models import Count, Max, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from annotator import access
from annotator.models.searches import ENGINES, PROVIDERS, Search
from annotator.models.studies import Study
from annotator.services.collection import providers, ranks, searches
from annotator.web.collection.adding import ResultFilesForm
from annotator.web.collection.places import countries, place_name
from annotator.web.collection.shared import FETCHING, jobs_to_show
from annotator.web.forms import CountField, refusals
from annotator.web.http import Request, number, paginate, posted
from crawler import contract
from language.messages import Refused


class PlanForm(forms.Form):
    field_order = ["terms", "engines", "language", "country", "depth", "provider"]

    engines = forms.MultipleChoiceField(
        label=_("Engines"),
        choices=ENGINES,
        initial=list(ENGINES),
        widget=forms.CheckboxSelectMultiple,
    )
    language = forms.ChoiceField(label=_("Language"), choices=Study.Language.choices)
    country = forms.ChoiceField(
        label=_("Country"), choices=lambda: [("", _("Any")), *countries()], required=False
    )
    depth = CountField(
        label=_("Results for each search"), initial=100, min_value=1, max_value=contract.MAX_DEPTH
    )

    def __init__(self, study: Study, data: Any) -> None:
        terms = study.terms.all()
        super().__init__(data, initial={"language": study.language, "terms": terms})
        self.fields["terms"] = forms.ModelMultipleChoiceField(
            terms, label=_("Search terms"), widget=forms.CheckboxSelectMultiple
        )
        accounts = [(provider, PROVIDERS[provider]) for provider in providers.with_account()]
        self.fields["provider"] = forms.ChoiceField(
            label=_("How the results are collected"),
            choices=[("", _("I open each result page and save it")), *accounts],
            help_text=_("With a paid account, which an admin adds, Miyar collects them for you."),
            required=False,
        )
        self.order_fields(self.field_order)


def index(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    counted = study.searches.annotate(
        hit_count=Count("hits"),
        unresolved=Count("hits", filter=Q(hits__page=None)),
        deepest=Max("hits__rank"),
    )
    ordered = counted.order_by("term", "-engine", "pk").select_related("term")
    page = paginate(request, ordered.prefetch_related("files"))
    context = {
        "study": study,
        "page": page,
        "rows": [_progress(search) for search in page],
        "jobs": jobs_to_show(study, ["search", *FETCHING]),
        "bills": [
            {"provider": p, "name": PROVIDERS[p], "requests": providers.requests_needed(study, p)}
            for p in contract.PROVIDERS
            if providers.unfinished(study, p).exists()
        ],
        "is_by_hand": any(not search.provider for search in page),
        "results_form": ResultFilesForm(study),
    }
    return render(request, "collection/searches.html", context)


def plan(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    form = PlanForm(study, posted(request))
    if form.is_valid():
        with refusals(form):
            searches.plan(by=request.user, study=study, **form.cleaned_data)
            return redirect("searches", study.pk)
    context = {"study": study, "section": "searches", "form": form}
    return render(request, "collection/plan.html", context)


@require_POST
def start(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    provider = next((p for p in contract.PROVIDERS if p == request.POST.get("provider")), None)
    if not provider:
        raise Refused("Choose what to do.")
    most = number(request.POST.get("most"))
    providers.start(by=request.user, study=study, provider=provider, most=most)
    return redirect("searches", study.pk)


def detail(request: Request, search_id: int) -> HttpResponse:
    search = access.led(request.user, Search.objects.prefetch_related("files"), search_id)
    context = {
        "study": search.study,
        "section": "searches",
        "row": _progress(search),
        "files": sorted(search.files.all(), key=lambda file: file.first_rank),
        "hits": search.hits.select_related("page").order_by("rank", "pk"),
    }
    return render(request, "collection/search.html", context)


@require_POST
def remove(request: Request, search_id: int) -> HttpResponse:
    search = access.led(request.user, Search, search_id)
    searches.remove(by=request.user, search=search)
    return redirect("searches", search.study_id)


@require_POST
def remove_file(request: Request, search_id: int) -> HttpResponse:
    search = access.led(request.user, Search, search_id)
    file = get_object_or_404(search.files, pk=number(request.POST.get("file")))
    searches.remove_file(by=request.user, file=file)
    return redirect("search", search.pk)


def _progress(search: Search) -> dict[str, Any]:
    row: dict[str, Any] = {"search": search, "place": place_name(search.language, search.country)}
    if search.provider:
        return row
    engine: Any = search.engine
    links = contract.search_links(
        search.term.text, engine, search.language, search.country, ranks.last_rank(search)
    )
    missing = ranks.missing(search)
    return row | {
        "missing": ranks.as_ranges(missing),
        "links": [
            (link, not any(link.first_rank <= rank <= link.last_rank for rank in missing))
            for link in links
        ],
    }
