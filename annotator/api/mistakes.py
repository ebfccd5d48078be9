"""A wrong address, method, token or option gets a `detail` that names it, like any refusal."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt
from ninja.errors import AuthenticationError, ValidationError

from annotator.api.base import api


@api.exception_handler(AuthenticationError)
def no_token(request: HttpRequest, error: AuthenticationError) -> HttpResponse:
    detail = _("The token is missing, wrong or revoked. Send it as `Authorization: Bearer TOKEN`.")
    return api.create_response(request, {"detail": detail}, status=401)


@api.exception_handler(Http404)
def not_found(request: HttpRequest, error: Http404) -> HttpResponse:
    detail = _("There is nothing at this address, or it belongs to a study that you are not in.")
    return api.create_response(request, {"detail": detail}, status=404)


@csrf_exempt
def no_operation(request: HttpRequest) -> HttpResponse:
    detail = _("No operation has this address. /api/ lists them.")
    return api.create_response(request, {"detail": detail}, status=404)


def naming_methods(view: Callable[..., Any]) -> Callable[..., Any]:
    """The library refuses a wrong method in plain text, past its exception handlers."""

    @wraps(view)
    def respond(request: HttpRequest, **ids: Any) -> Any:
        response = view(request, **ids)
        if response.status_code == 405:
            allowed = response["Allow"]
            detail = _("This address takes only %(methods)s.") % {"methods": allowed}
            response = api.create_response(request, {"detail": detail}, status=405)
            response["Allow"] = allowed
        return response

    return respond


def refusing_unknown_options(view: Any) -> Callable[..., Any]:
    """The library skips them, so a misplaced `dry_run` would import the file."""
    known = {
        (model.__ninja_param_source__, name)
        for model in view._ninja_operation.models
        for name in getattr(model, "__ninja_flatten_map__", ())
    }

    @wraps(view)
    def respond(request: HttpRequest, **arguments: Any) -> Any:
        given = [("query", name) for name in request.GET]
        # Not any form: `curl -d` calls JSON one.
        if request.content_type == "multipart/form-data":
            given += [("form", name) for name in request.POST]
        if unknown := [place for place in given if place not in known]:
            said = _("This operation takes no such option here. /api/ describes its options.")
            raise ValidationError([{"loc": place, "msg": said} for place in unknown])
        return view(request, **arguments)

    return respond
