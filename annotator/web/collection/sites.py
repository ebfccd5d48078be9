"""Crawls of whole sites, and the corpus for continued pretraining."""

from django import forms
from django.contrib import messages
from django.db.models import Count, Sum
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from annotator import access
from annotator.models.pages import Crawl
from annotator.models.studies import Study
from annotator.services.collection import addresses, corpus, sites
from annotator.tables.reader import read_table
from annotator.web.collection.page import POLICIES
from annotator.web.collection.shared import TableField, jobs_to_show, show_notes
from annotator.web.forms import CountField, refusals
from annotator.web.http import Request, paginate, posted


class CrawlForm(forms.Form):
    urls = forms.CharField(
        label=_("Sites, one address on each line"),
        widget=forms.Textarea({"rows": 3, "dir": "ltr", "spellcheck": "false"}),
        strip=False,
    )
    page_limit = CountField(
        label=_("Pages from each site, at most"), initial=20, min_value=1, max_value=sites.MAX_PAGES
    )


class CorpusTableForm(forms.Form):
    table = TableField(help_text=_("It needs a column “text”, and may have “url”."))


def index(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    form = CrawlForm(posted(request))
    if _starts_crawl(request, study, form, Crawl.Purpose.PAGES):
        return redirect("sites", study.pk)
    page = paginate(request, study.crawls.order_by("-pk"))
    context = {
        "study": study,
        "section": "pages",
        "form": form,
        "page": page,
        "rows": [(crawl, [(POLICIES[p.kind], p) for p in crawl.policies]) for crawl in page],
        "lacking": sites.lacking_policies(study).count(),
        "jobs": jobs_to_show(study, ["crawl"]),
    }
    return render(request, "collection/sites.html", context)


@require_POST
def find_policies(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    sites.find_policies(by=request.user, study=study)
    return redirect("sites", study.pk)


def corpus_texts(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    is_upload = "upload" in request.POST
    form = CrawlForm(None if is_upload else posted(request), initial={"page_limit": 200})
    table_form = CorpusTableForm(request.POST, request.FILES) if is_upload else CorpusTableForm()
    if _starts_crawl(request, study, form, Crawl.Purpose.CORPUS) or _adds_table(
        request, study, table_form
    ):
        return redirect("corpus", study.pk)
    by_site = study.corpus.values("site").annotate(texts=Count("pk"), all_words=Sum("words"))
    context = {
        "study": study,
        "section": "pages",
        "form": form,
        "table_form": table_form,
        "page": paginate(request, by_site.order_by("-texts", "site")),
        "jobs": jobs_to_show(study, ["crawl"]),
    }
    return render(request, "collection/corpus.html", context)


@require_POST
def remove_from_corpus(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    if "site" in request.POST:
        site = request.POST["site"].replace("\0", "")
        corpus.remove_site(by=request.user, study=study, site=site)
    return redirect("corpus", study.pk)


def _starts_crawl(request: Request, study: Study, form: CrawlForm, purpose: str) -> bool:
    if form.is_valid():
        with refusals(form):
            urls, limit = (
                addresses.read_list(form.cleaned_data["urls"]),
                form.cleaned_data["page_limit"],
            )
            sites.start(by=request.user, study=study, urls=urls, purpose=purpose, page_limit=limit)
    return form.is_valid()


def _adds_table(request: Request, study: Study, form: CorpusTableForm) -> bool:
    if form.is_valid():
        with refusals(form):
            table = read_table(form.cleaned_data["table"], form.cleaned_data["table"].name)
            added = corpus.add_table(by=request.user, study=study, table=table)
            messages.success(request, _("Texts added to the corpus: %(texts)s.") % {"texts": added})
            show_notes(request, table.notes)
    return form.is_valid()
