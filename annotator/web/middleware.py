"""What holds for every response."""

from collections.abc import Callable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from annotator.web.http import back
from annotator.web.tags import say
from language.messages import Refused

POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)

View = Callable[[HttpRequest], HttpResponse]


def protective_headers(get_response: View) -> View:
    def respond(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        # Ward computers are shared: Back must not show a page after its reader has signed out.
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return respond


class ExplainRefusals(MiddlewareMixin):
    """A refused button returns to its page with the reason."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, Refused):
            return None
        if request.method != "POST":
            return render(request, "403.html", {"exception": say(error.message)}, status=409)
        messages.error(request, say(error.message))
        return back(request)
