"""One page: what is known of it, its snapshot, and what a lead can do with it."""

from typing import Any

from django.db.models import Q
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.clickjacking import xframe_options_sameorigin
from django.views.decorators.http import require_POST

from annotator import access
from annotator.models.pages import Page, Snapshot
from annotator.models.searches import Hit
from annotator.services.collection import fetching, pages, reasons, screening, snapshots
from annotator.web.collection.places import place_name
from annotator.web.collection.shared import verdict_in
from annotator.web.http import Request
from crawler.contract import VIEW_POLICY, Policy
from language.messages import Refused

# The sandbox is in the header too, so that it holds when the view is opened in a tab of its own.
SANDBOX = f"sandbox; {VIEW_POLICY}; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
MOST_SHOWN = 10
POLICIES = {
    Policy.PRIVACY: _("Privacy"),
    Policy.CONTACT: _("Contact"),
    Policy.FUNDING: _("Funding"),
    Policy.ADVERTISING: _("Advertising"),
}
SIGNALS = {
    "date": _("Date"),
    "author": _("Author"),
    "medical_reviewer": _("Medical reviewer"),
    "adverts": _("Adverts"),
    "references": _("References"),
    "author_details": _("Author's details"),
    "feedback": _("A way to give feedback"),
    "search_box": _("Search box"),
    "certification": _("Certification"),
}


def for_screening(page: Page) -> dict[str, Any]:
    """What a person needs to decide on the page."""
    study = page.study
    group = (
        study.pages.filter(copy_group=page.copy_group) if page.copy_group else study.pages.none()
    )
    others = group.exclude(pk=page.pk).exclude(decision=Page.Decision.DUPLICATE)
    return {
        "study": study,
        "shown": page,
        "snapshot": page.snapshot,
        "blocks": _blocks(page.snapshot) if page.snapshot else [],
        "reasons": reasons.offered(study),
        "proposal": screening.proposer(study)(page.proposal, page.snapshot_id is not None),
        "copies": others.order_by("pk")[:MOST_SHOWN],
    }


def _blocks(snapshot: Snapshot) -> list[tuple[str, str]]:
    marked = [(block.kind, snapshot.text[block.start : block.end]) for block in snapshot.blocks]
    return [*marked] or [("paragraph", line) for line in snapshot.text.splitlines() if line]


def detail(request: Request, page_id: int) -> HttpResponse:
    page = access.led(request.user, Page, page_id)
    hits = Hit.objects.filter(Q(page=page) | Q(page__in=page.duplicates.all()))
    signals = page.snapshot and page.snapshot.signals
    context = for_screening(page) | {
        "section": "pages",
        "hits": hits.select_related("search__term").order_by("rank", "pk"),
        "duplicates": page.duplicates.order_by("pk")[:MOST_SHOWN],
        "policies": [(POLICIES[p.kind], p) for p in pages.policy_links(page, page.snapshot)],
        "signals": [label for name, label in SIGNALS.items() if getattr(signals, name, False)],
        "earlier": page.snapshots.exclude(pk=page.snapshot_id or 0).only(
            "page", "view", "taken_at"
        ),
        "language": page.snapshot and place_name(page.snapshot.language, ""),
        "is_frozen": snapshots.is_frozen(page),
    }
    return render(request, "collection/page.html", context)


@require_POST
def decide(request: Request, page_id: int) -> HttpResponse:
    page = access.led(request.user, Page, page_id)
    chosen, verdict = Page.objects.filter(pk=page.pk), verdict_in(request.POST)
    screening.decide(by=request.user, study=page.study, chosen=chosen, verdict=verdict)
    if "is_screening" in request.POST:
        return redirect(reverse("screening", args=[page.study_id], query={"from": page.pk + 1}))
    return redirect("page", page.pk)


@require_POST
def fetch(request: Request, page_id: int) -> HttpResponse:
    page = access.led(request.user, Page, page_id)
    chosen, rendered = Page.objects.filter(pk=page.pk), "render" in request.POST
    fetching.fetch_again(by=request.user, study=page.study, chosen=chosen, render=rendered)
    return redirect("page", page.pk)


@require_POST
def upload_copy(request: Request, page_id: int) -> HttpResponse:
    page = access.led(request.user, Page, page_id)
    if not (files := request.FILES.getlist("copy")):
        raise Refused("Choose the saved page to upload.")
    fetching.replace_by_copy(by=request.user, page=page, file=files[0])
    return redirect("page", page.pk)


@xframe_options_sameorigin
def view(request: Request, snapshot_id: int) -> FileResponse:
    snapshot = access.snapshot(request.user, snapshot_id)
    if not snapshot.view:
        raise Http404
    response = FileResponse(snapshot.view.open(), content_type="text/html; charset=utf-8")
    response["Content-Security-Policy"] = SANDBOX
    response["X-DNS-Prefetch-Control"] = "off"
    return response


def original(request: Request, snapshot_id: int) -> FileResponse:
    snapshot = access.snapshot(request.user, snapshot_id)
    if not snapshot.original:
        raise Http404
    # Named .txt, as a double click on an .html file would run the site's scripts.
    return FileResponse(
        snapshot.original.open(),
        as_attachment=True,
        filename=f"snapshot-{snapshot.pk}.txt",
        content_type="application/octet-stream",
    )
