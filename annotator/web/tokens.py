"""One's own tokens for the API."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from annotator.services import accounts
from annotator.web.forms import refusals
from annotator.web.http import Request, posted


class TokenForm(forms.Form):
    name = forms.CharField(
        label=gettext_lazy("What will use it?"),
        max_length=100,
        widget=forms.TextInput({"dir": "auto"}),
    )


def index(request: Request) -> HttpResponse:
    form, secret = TokenForm(posted(request)), ""
    if form.is_valid():
        with refusals(form):
            secret = accounts.create_token(by=request.user, **form.cleaned_data)
            form = TokenForm()
    context = {"form": form, "secret": secret, "tokens": request.user.tokens.order_by("-pk")}
    return render(request, "accounts/tokens.html", context)


@require_POST
def revoke(request: Request, token_id: int) -> HttpResponse:
    token = get_object_or_404(request.user.tokens, pk=token_id)
    accounts.revoke_token(by=request.user, token=token)
    messages.success(request, _("The token is revoked."))
    return redirect("tokens")
