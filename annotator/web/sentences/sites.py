"""The site report: every site against the eight principles, and the evidence for one."""

import csv
from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from annotator import access
from annotator.domain import sentences
from annotator.domain.batches import batches
from annotator.domain.rubric import Option
from annotator.models.rounds import Round
from annotator.models.sentences import Reading
from annotator.services.collection import sites as crawls
from annotator.services.learning import results, verdicts
from annotator.services.sentences import reading as readings
from annotator.services.sentences import sites
from annotator.tables.cells import guarded
from annotator.web.http import Request, paginate
from annotator.web.tags import say
from crawler.contract import Policy

# The principles that a site meets as a whole, by the policy page that shows each.
SITE_PRINCIPLES = {
    Policy.PRIVACY: _("Privacy"),
    Policy.CONTACT: _("Transparency"),
    Policy.FUNDING: _("Financial disclosure"),
    Policy.ADVERTISING: _("Advertising policy"),
}


def report(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    reading, run = readings.latest(study), readings.model_of(study)
    context: dict[str, Any] = {
        "study": study,
        "has_rubric": readings.rubric_of(study) is not None,
        "can_read": run
        and (not reading or reading.run != run or readings.unread(reading).exists()),
    }
    if reading:
        page = paginate(request, sites.listed(study))
        found = sites.report(by=request.user, reading=reading, sizes=list(page))
        context |= _about(request, reading) | {
            "page": page,
            "rows": [_row(site, reading) for site in found],
            "lacking": crawls.lacking_policies(study).count(),
            "validations": study.rounds.filter(kind=Round.Kind.VALIDATION).order_by("-number"),
        }
    return render(request, "sentences/sites.html", context)


@require_POST
def read(request: Request, study_id: int) -> HttpResponse:
    readings.start(by=request.user, study=access.led_study(request.user, study_id))
    return redirect("site-report", study_id)


def evidence(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    if not (reading := readings.latest(study)):
        return redirect("site-report", study.pk)
    name = request.GET.get("site", "")
    principles = {option.key: option for option in _principles(reading)}
    principle = request.GET.get("principle") or next(iter(principles))
    sizes = [] if "\0" in name else list(sites.listed(study).filter(site=name))
    if not sizes or principle not in principles:
        raise Http404
    (site,) = sites.report(by=request.user, reading=reading, sizes=sizes)
    found = sites.evidence(by=request.user, reading=reading, site=name, principle=principle)
    context = _about(request, reading) | {
        "study": study,
        "section": "site-report",
        "row": _row(site, reading),
        "principle": principle,
        "stance": sentences.stance_item(reading.run.version.rubric_version.rubric),
        "page": paginate(request, found, 25),
        "beside": sites.beside_the_text(study, name),
    }
    return render(request, "sentences/site.html", context)


def table(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    if not (reading := readings.latest(study)):
        return redirect("site-report", study.pk)
    keys = [option.key for option in _principles(reading)]
    headers = {"Content-Disposition": 'attachment; filename="sites.csv"'}
    response = HttpResponse("\ufeff", content_type="text/csv; charset=utf-8", headers=headers)
    writer = csv.writer(response)
    writer.writerow(["site", "pages", "pages_read", *keys, "against", *Policy, "crawled", "note"])
    for sizes in batches(list(sites.listed(study)), 500):
        for site in sites.report(by=request.user, reading=reading, sizes=sizes):
            links = [site.policies[kind].url if kind in site.policies else "" for kind in Policy]
            counts = [site.pages, site.read, *(site.meeting[k] for k in keys), site.against.total()]
            ending = [int(site.is_crawled), say(verdicts.CAVEAT)]
            writer.writerow([guarded(site.name), *counts, *map(guarded, links), *ending])
    return response


def _principles(reading: Reading) -> list[Option]:
    return reading.run.version.rubric_version.rubric.items[0].options[1:]


def _about(request: Request, reading: Reading) -> dict[str, Any]:
    principles = _principles(reading)
    return {
        "reading": reading,
        "run": reading.run,
        "caveat": verdicts.CAVEAT,
        "beats_guessing": results.beats_guessing(reading.run),
        "principles": principles,
        "site_principles": SITE_PRINCIPLES.values(),
        "total": len(principles) + len(SITE_PRINCIPLES),
        "unlearnt": [option for option in principles if option.key not in reading.classes],
        "owes_reviews": access.awaited_from(request.user)
        .filter(round__study=reading.run.study_id)
        .exists(),
    }


def _row(site: sites.Site, reading: Reading) -> dict[str, Any]:
    return {
        "site": site,
        "sentences": [(o, site.meeting[o.key], site.against[o.key]) for o in _principles(reading)],
        "policies": [(label, site.policies.get(kind)) for kind, label in SITE_PRINCIPLES.items()],
    }
