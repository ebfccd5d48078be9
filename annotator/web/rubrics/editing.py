"""Editing the draft of a rubric: its details, groups and items."""

import hashlib
from functools import partial
from typing import Any

import msgspec
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from msgspec.structs import asdict, replace

from annotator import access
from annotator.domain import rubric_edits as edits
from annotator.domain.rubric import Scale
from annotator.models.studies import Study
from annotator.services import rubrics
from annotator.web.forms import refusals
from annotator.web.http import Request, posted
from annotator.web.rubrics.details_form import DetailsForm
from annotator.web.rubrics.forms import GroupForm, ItemForm
from annotator.web.rubrics.versions import back_to, edited_name
from language.messages import Refused

NEW_ITEMS: dict[str, Scale] = {"binary": "binary", "ordinal": "ordinal", "nominal": "nominal"}
ARRANGEMENTS: dict[str, Any] = {
    "item-up": partial(edits.with_item_moved, step=-1),
    "item-down": partial(edits.with_item_moved, step=1),
    "item-remove": edits.without_item,
    "group-up": partial(edits.with_group_moved, step=-1),
    "group-down": partial(edits.with_group_moved, step=1),
    "group-remove": edits.without_group,
}


def details(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    rubric = rubrics.working_copy(study, edited_name(request, study))
    form, part = DetailsForm(posted(request), rubric), replace(rubric, groups=[], items=[])
    return _edit(request, study, form, part, "rubrics/details.html", _("Title and scoring rule"))


def group(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    known = _asked_for(request, rubrics.working_copy(study, edited_name(request, study)).groups)
    form = GroupForm(posted(request), initial=asdict(known) if known else {})
    heading = _("Edit a group") if known else _("Add a group")
    return _edit(request, study, form, known, "rubrics/form.html", heading)


def item(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    rubric = rubrics.working_copy(study, edited_name(request, study))
    known = _asked_for(request, rubric.items)
    scale = NEW_ITEMS.get(request.GET.get("scale", ""), "binary")
    form = ItemForm(
        posted(request), rubric, known or edits.blank_item(scale, request.GET.get("group", ""))
    )
    heading = _("Edit an item") if known else _("Add an item")
    return _edit(request, study, form, known, "rubrics/item.html", heading)


@require_POST
def arrange(request: Request, study_id: int) -> HttpResponse:
    """The pressed button's name says what to do, and its value to which item or group."""
    study = access.led_study(request.user, study_id)
    for name in ARRANGEMENTS.keys() & request.POST.keys():
        change = partial(ARRANGEMENTS[name], key=request.POST[name])
        rubrics.edit(
            by=request.user, study=study, change=change, name=request.GET.get("rubric", "")
        )
    # Back to the same place, so that moving by several steps needs no scrolling.
    moved = request.POST.get("item-up") or request.POST.get("item-down")
    return redirect(back_to(request, study) + (f"#item-{moved}" if moved else ""))


def _asked_for(request: Request, parts: list) -> Any:
    """The group or item named by ?key=, or None if it is new or gone."""
    return next((part for part in parts if part.key == request.GET.get("key")), None)


def _edit(
    request: Request, study: Study, form: Any, part: object, template: str, heading: str
) -> HttpResponse:
    """`part` is what the form replaces, as it is now."""
    if request.GET.get("key") and part is None:
        messages.error(request, _("This is no longer in the rubric, so nothing was changed."))
        return redirect(back_to(request, study))
    seen = hashlib.sha256(msgspec.json.encode(part)).hexdigest()
    if form.is_valid():
        with refusals(form):
            if request.POST.get("seen", seen) != seen:
                raise Refused(
                    "This was changed in another tab, or by another lead, since you opened it. "
                    "Apply again to replace that change, or cancel to see it."
                )
            rubrics.edit(
                by=request.user,
                study=study,
                change=form.applied_to,
                name=request.GET.get("rubric", ""),
            )
            return redirect(back_to(request, study))
    context = {"study": study, "section": "rubrics", "form": form, "heading": heading}
    return render(request, template, context | {"back": back_to(request, study), "seen": seen})
