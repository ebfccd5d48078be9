"""A study's members and invitations."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from annotator import access
from annotator.models.accounts import Invitation
from annotator.models.studies import Member
from annotator.services import accounts, studies
from annotator.web.accounts import link_for
from annotator.web.http import Request, posted
from annotator.web.tags import say
from language.messages import message


class InviteForm(forms.Form):
    name = forms.CharField(
        label=_("Who is it for?"), max_length=100, widget=forms.TextInput({"dir": "auto"})
    )
    role = forms.ChoiceField(label=_("Role"), choices=Member.Role.choices)


def members(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    form, new = InviteForm(posted(request)), None
    if form.is_valid():
        token = accounts.invite(by=request.user, study=study, **form.cleaned_data)
        new = {"name": form.cleaned_data["name"], "link": link_for(request, token)}
        form = InviteForm()
    context = {
        "study": study,
        "form": form,
        "new": new,
        "days": accounts.INVITATION_DAYS,
        "members": study.members.select_related("user").order_by("role", "user__name"),
        "invitations": accounts.usable().filter(study=study).order_by("pk"),
    }
    return render(request, "studies/team.html", context)


@require_POST
def change_role(request: Request, member_id: int) -> HttpResponse:
    member = access.led(request.user, Member, member_id)
    is_lead = request.POST.get("role") == Member.Role.LEAD
    role = Member.Role.LEAD if is_lead else Member.Role.REVIEWER
    studies.change_role(by=request.user, member=member, role=role)
    return _to_team(request, member)


@require_POST
def remove(request: Request, member_id: int) -> HttpResponse:
    member = access.led(request.user, Member, member_id)
    studies.remove_member(by=request.user, member=member)
    removed = message("%(name)s is no longer in this study.", name=member.user.name)
    messages.success(request, say(removed))
    return _to_team(request, member)


@require_POST
def withdraw(request: Request, invitation_id: int) -> HttpResponse:
    invitation = access.led(request.user, Invitation, invitation_id)
    accounts.withdraw(by=request.user, invitation=invitation)
    return redirect("team", invitation.study_id)


def _to_team(request: Request, member: Member) -> HttpResponse:
    still_leads = access.is_lead(request.user, member.study)
    return redirect("team", member.study_id) if still_leads else redirect("home")
