"""Signing in, following a one-time link, and one's own account."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import (
    BaseUserCreationForm,
    PasswordChangeForm,
    SetPasswordForm,
)
from django.contrib.auth.password_validation import MinimumLengthValidator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotator.models.accounts import Invitation, User
from annotator.services import accounts, sample_study
from annotator.web.forms import refusals
from annotator.web.http import Request, posted
from annotator.web.sign_in import knowing_browser

PASSWORD_HELP = gettext_lazy("At least 10 characters, and not a common password.")


class LongEnough(MinimumLengthValidator):
    def get_error_message(self) -> str:
        # Django's own sentence has no Arabic.
        return _("This password is too short.")


class SignUpForm(BaseUserCreationForm):
    class Meta:
        model = User
        fields = ["name", "email"]
        widgets = {
            "name": forms.TextInput({"autocomplete": "name", "dir": "auto", "autofocus": True}),
            "email": forms.EmailInput({"autocomplete": "username"}),
        }
        help_texts = {"email": gettext_lazy("You sign in with it. Miyar sends no mail.")}

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["email"].widget.attrs["autofocus"] = False
        self.fields["password1"].help_text = PASSWORD_HELP
        self.fields["password2"].help_text = ""

    def clean_email(self) -> str:
        email = self.cleaned_data["email"].lower()
        if User.objects.filter(email=email, deactivated_at__isnull=False).exists():
            raise forms.ValidationError(
                _("This account is deactivated. An admin can reactivate it under People.")
            )
        if User.objects.filter(email=email).exists():
            raise forms.ValidationError(_("This address has an account. Sign in to use the link."))
        return email


def link_for(request: HttpRequest, token: str) -> str:
    path = reverse("join", args=[token])
    return settings.MIYAR_URL + path if settings.MIYAR_URL else request.build_absolute_uri(path)


@login_not_required
def follow_link(request: HttpRequest, token: str) -> HttpResponse:
    invitation = accounts.find(token)
    if not invitation:
        reason = _("This link has been used or has expired. Ask for a new one.")
        return render(request, "403.html", {"exception": reason}, status=410)
    if invitation.user:
        return _choose_password(request, invitation, invitation.user)
    if invitation.study and isinstance(request.user, User):
        if request.method != "POST":
            return render(request, "accounts/join.html", {"invitation": invitation})
        accounts.accept(by=request.user, invitation=invitation)
        return redirect("study", invitation.study.pk)
    return _sign_up(request, invitation)


def _sign_up(request: HttpRequest, invitation: Invitation) -> HttpResponse:
    form = SignUpForm(posted(request), initial={"name": invitation.name})
    if form.is_valid():
        name, email, password = (form.cleaned_data[key] for key in ("name", "email", "password1"))
        with refusals(form):
            user = accounts.sign_up(
                invitation=invitation, name=name, email=email, password=password
            )
            auth.login(request, user)
            if invitation.study:
                return knowing_browser(redirect("study", invitation.study_id), user)
            sample_study.welcome(user)
            return knowing_browser(redirect("home"), user)
    return render(request, "accounts/join.html", {"invitation": invitation, "form": form})


def _choose_password(request: HttpRequest, invitation: Invitation, user: User) -> HttpResponse:
    form = _with_short_help(SetPasswordForm(user, posted(request)))
    if form.is_valid():
        password = form.cleaned_data["new_password1"]
        accounts.set_password(invitation=invitation, user=user, password=password)
        auth.login(request, user)
        return knowing_browser(redirect("home"), user)
    return render(request, "accounts/password.html", {"form": form, "owner": user})


def account(request: Request) -> HttpResponse:
    form = _with_short_help(PasswordChangeForm(request.user, posted(request)))
    if form.is_valid():
        auth.update_session_auth_hash(request, form.save())
        messages.success(request, _("Your password is changed."))
        return knowing_browser(redirect("home"), request.user)
    return render(request, "accounts/password.html", {"form": form, "owner": request.user})


def _with_short_help(form: SetPasswordForm) -> SetPasswordForm:
    form.fields["new_password1"].help_text = PASSWORD_HELP
    form.fields["new_password2"].help_text = ""
    return form
