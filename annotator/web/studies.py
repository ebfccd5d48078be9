"""The list of studies, and a study's overview, settings and history."""

import json
from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from annotator import access
from annotator.domain import presets
from annotator.domain.protocols import DEFAULT, PROTOCOLS, Protocol
from annotator.models.studies import Change, Study
from annotator.services import sample_study, studies
from annotator.web import stages
from annotator.web.forms import LongTextField, refusals
from annotator.web.http import Request, paginate, paginate_wide, posted
from annotator.web.queue import open_queues
from annotator.web.round_forms import SampleField, TeamSizeField, sample_of
from annotator.web.rubrics.choosing import asked_rubric
from annotator.web.tags import words
from language.normalise import without_direction_marks

MOST_TERMS = 200
LONGEST_TERM = 200


class StudyForm(forms.ModelForm):
    terms = LongTextField(
        label=_("Search terms"), help_text=_("One per line."), rows=7, required=False
    )
    double_coded = SampleField()
    reviewers_a_page = TeamSizeField()

    class Meta:
        model = Study
        fields = ["name", "language", "terms", "double_coded", "reviewers_a_page", "consensus_rule"]
        widgets = {"name": forms.TextInput({"dir": "auto"})}

    def __init__(self, data: Any, study: Study, terms: Iterable[str]) -> None:
        initial = {"terms": "\n".join(terms), "double_coded": sample_of(study)}
        super().__init__(data, instance=study, initial=initial)

    def clean_double_coded(self) -> int:
        amount, self.instance.sample_is_share = self.cleaned_data["double_coded"]
        return amount

    def clean_terms(self) -> list[str]:
        lines = without_direction_marks(self.cleaned_data["terms"]).splitlines()
        terms = list(dict.fromkeys(" ".join(line.split()) for line in lines if line.strip()))
        if len(terms) > MOST_TERMS or any(len(term) > LONGEST_TERM for term in terms):
            raise forms.ValidationError(
                gettext("Give at most %(most)s terms, each under %(length)s characters."),
                params={"most": MOST_TERMS, "length": LONGEST_TERM},
            )
        return terms


class NewStudyForm(StudyForm):
    rubric = forms.ChoiceField(label=_("Rubric"), help_text=_("You can edit it afterwards."))
    field_order = ["name", "language", "terms", "rubric"]

    def __init__(self, data: Any, protocol: Protocol) -> None:
        super().__init__(data, studies.following(protocol.name), protocol.terms)
        self.initial["rubric"] = protocol.rubric
        terms = {"en": protocol.english_terms, protocol.language: protocol.terms}
        by_language = {language: "\n".join(own) for language, own in terms.items()}
        self.fields["terms"].widget.attrs["data-by-language"] = json.dumps(by_language)
        rubrics = presets.built_in_rubrics()
        self.fields["rubric"].choices = [(r.name, words(r.title)) for r in rubrics]  # type: ignore[attr-defined]


def home(request: Request) -> HttpResponse:
    context = {
        "page": paginate(request, access.studies(request.user).order_by("-pk")),
        "queues": open_queues(request.user),
        "can_create": access.can_create_study(request.user),
        "has_sample": access.studies(request.user).filter(is_sample=True).exists(),
    }
    return render(request, "studies/home.html", context)


def create(request: Request) -> HttpResponse:
    access.require_study_creator(request.user)
    if not (protocol := PROTOCOLS.get(request.GET.get("protocol", DEFAULT))):
        raise Http404
    form = NewStudyForm(posted(request), protocol)
    if form.is_valid():
        study = studies.create_study(
            by=request.user,
            study=form.instance,
            terms=form.cleaned_data["terms"],
            rubric=presets.built_in(form.cleaned_data["rubric"]),
        )
        return redirect("study", study.pk)
    context = {"form": form, "protocols": PROTOCOLS.values(), "protocol": protocol}
    return render(request, "studies/new.html", context)


@require_POST
def add_sample(request: Request) -> HttpResponse:
    return redirect("study", sample_study.add(by=request.user).pk)


def overview(request: Request, study_id: int) -> HttpResponse:
    study = access.study(request.user, study_id)
    context: dict[str, Any] = {"study": study, "queues": open_queues(request.user, study)}
    if not access.is_lead(request.user, study):
        closed = study.rounds.filter(reviewers=request.user, closed_at__isnull=False)
        return render(request, "studies/for_reviewer.html", context | {"closed_rounds": closed})
    context |= stages.overview(request.user, study, asked_rubric(request, study))
    return render(request, "studies/overview.html", context)


def edit(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    terms = study.terms.values_list("text", flat=True)
    form = StudyForm(posted(request), Study.objects.get(pk=study.pk), terms)
    if form.is_valid():
        with refusals(form):
            studies.update_study(
                by=request.user, study=form.instance, terms=form.cleaned_data["terms"]
            )
            messages.success(request, gettext("The settings are saved."))
            return redirect("study", study.pk)
    context = {"study": study, "form": form, "protocol": PROTOCOLS.get(study.protocol)}
    return render(request, "studies/settings.html", context)


def history(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    details = Change.objects.select_related("by")
    page = paginate_wide(request, study.changes.order_by("-pk"), details)
    return render(request, "studies/history.html", {"study": study, "page": page})
