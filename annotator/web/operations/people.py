"""Everyone's accounts, for an admin."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotator import access
from annotator.models.accounts import User
from annotator.services import accounts
from annotator.web.accounts import link_for
from annotator.web.http import Request, paginate


def index(request: Request, **shown: Any) -> HttpResponse:
    access.require_admin(request.user)
    everyone = accounts.people().order_by("-is_active", "name", "pk")
    return render(request, "accounts/people.html", {"page": paginate(request, everyone)} | shown)


def password_link(request: Request, user_id: int) -> HttpResponse:
    owner = _person(request, user_id, is_active=True)
    # The link is shown at this address, so changing the language comes back to it.
    if request.method != "POST":
        return redirect("people")
    link = link_for(request, accounts.new_password_token(user=owner, by=request.user))
    return index(request, owner=owner, link=link)


@require_POST
def deactivate(request: Request, user_id: int) -> HttpResponse:
    accounts.deactivate(by=request.user, user=_person(request, user_id, is_active=True))
    messages.success(request, _("The account is deactivated."))
    return redirect("people")


def reactivate(request: Request, user_id: int) -> HttpResponse:
    owner = _person(request, user_id)
    if request.method != "POST":
        return redirect("people")
    link = link_for(request, accounts.reactivate(by=request.user, user=owner))
    return index(request, owner=owner, link=link)


@require_POST
def change_role(request: Request, user_id: int) -> HttpResponse:
    user, is_admin = _person(request, user_id), request.POST.get("role") == "admin"
    accounts.set_admin(by=request.user, user=user, is_admin=is_admin)
    return redirect("people")


def _person(request: Request, user_id: int, **state: bool) -> User:
    access.require_admin(request.user)
    return get_object_or_404(accounts.people(), pk=user_id, **state)
