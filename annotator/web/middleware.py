"""What holds for every response."""

import logging
from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

from annotator import access
from annotator.services import disks
from annotator.services.archive import bundles
from annotator.web.http import back
from annotator.web.tags import say
from language.messages import Refused

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; frame-src 'self'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
NO_DEVICES = "camera=(), microphone=(), geolocation=()"

# Each form has a lower limit of its own, which it can apply only once the upload is on the disk.
MOST_BYTES_SIGNED_OUT = 10**6
MOST_BYTES = 2 * 10**9

View = Callable[[HttpRequest], HttpResponse]


def protective_headers(get_response: View) -> View:
    def respond(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        response.headers.setdefault("Permissions-Policy", NO_DEVICES)
        # Ward computers are shared: Back must not show a page after its reader has signed out.
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return respond


class LimitUploads(MiddlewareMixin):
    """Before the CSRF check, which would store a whole upload, even a stranger's."""

    def process_view(self, request: HttpRequest, view: View, *given: Any) -> HttpResponse | None:
        length = request.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) <= MOST_BYTES_SIGNED_OUT:
            return None
        # The API is exempt from that check, and asks for a token before it reads anything.
        if not getattr(view, "csrf_exempt", False) and not request.user.is_authenticated:
            return redirect_to_login(reverse("home"))
        user: Any = request.user
        is_archive = request.path == reverse("study-import") and access.can_create_study(user)
        most = bundles.MAX_BYTES if is_archive else MOST_BYTES
        if int(length) <= most + MOST_BYTES_SIGNED_OUT:
            return None
        said = _("An upload here may have %(size)s GB at most.") % {"size": most // 10**9}
        if "Authorization" in request.headers:
            return JsonResponse({"detail": said}, status=413)
        return render(request, "403.html", {"exception": said}, status=413)


class ExplainRefusals(MiddlewareMixin):
    """A refused button returns to its page with the reason."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if disks.is_full(error):
            return _no_room(request, error)
        if not isinstance(error, Refused):
            return None
        if request.method != "POST":
            return render(request, "403.html", {"exception": say(error.message)}, status=409)
        messages.error(request, say(error.message))
        return back(request)

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        """Signing in again after pressing a button leads to its address, which has no page."""
        if response.status_code != 405 or response.content:
            return response
        said = _("Nothing was changed. Go back to the page and press its button again.")
        explained = render(request, "403.html", {"exception": said}, status=405)
        explained["Allow"] = response["Allow"]
        return explained


def _no_room(request: HttpRequest, error: Exception) -> HttpResponse:
    logging.getLogger(__name__).error("The disk is full: %s", error)
    said = _("The server's disk is full, so this was not saved. Tell your admin, then try again.")
    if "Authorization" in request.headers:
        return JsonResponse({"detail": said}, status=507)
    return render(request, "operations/no_room.html", {"said": said}, status=507)
