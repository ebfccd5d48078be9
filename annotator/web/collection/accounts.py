"""The installation's accounts with search providers. A key goes in and never comes out."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.validators import URLValidator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from annotator import access
from annotator.models.searches import PROVIDERS, SearchAccount
from annotator.services.collection import providers
from annotator.web.http import Request

UNSHOWN = {"autocomplete": "new-password"}


class AccountForm(forms.Form):
    login = forms.CharField(
        label=_("API login"), max_length=200, widget=forms.PasswordInput(UNSHOWN)
    )
    secret = forms.CharField(
        label=_("API key"), max_length=200, widget=forms.PasswordInput(UNSHOWN)
    )
    base_url = forms.CharField(
        label=_("Service address"),
        help_text=_("Leave it empty, unless you reach the provider through a gateway."),
        max_length=200,
        required=False,
        validators=[URLValidator(["http", "https"])],
        widget=forms.URLInput,
    )

    def __init__(self, provider: str, data: Any) -> None:
        super().__init__(data, prefix=provider)
        if provider == "serpapi":
            del self.fields["login"]
        else:
            self.fields["secret"].label = _("API password (not the account's password)")


@sensitive_post_parameters()
def index(request: Request) -> HttpResponse:
    access.require_admin(request.user)
    saved = dict(SearchAccount.objects.values_list("provider", "saved_at"))
    cards = []
    for provider, name in PROVIDERS.items():
        is_posted = request.POST.get("provider") == provider
        form = AccountForm(provider, request.POST if is_posted else None)
        if form.is_valid():
            providers.save_account(by=request.user, provider=provider, **form.cleaned_data)
            messages.success(request, _("The account is saved."))
            return redirect("search-accounts")
        cards.append({"provider": provider, "name": name, "form": form, "at": saved.get(provider)})
    return render(request, "collection/accounts.html", {"cards": cards})


@require_POST
def remove(request: Request) -> HttpResponse:
    provider = next((p for p in PROVIDERS if p == request.POST.get("provider")), "")
    providers.remove_account(by=request.user, provider=provider)
    return redirect("search-accounts")
