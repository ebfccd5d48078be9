"""What every operation shares: who is asking, and how a refusal is told."""

from django.conf import settings
from django.core.exceptions import PermissionDenied, RequestDataTooBig
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from ninja import NinjaAPI, Schema
from ninja.security import HttpBearer

from annotator.models.accounts import User
from annotator.services import accounts
from annotator.services.learning.verdicts import said
from language.messages import Refused


class Request(HttpRequest):
    """A request whose token was accepted. A browser's session never is."""

    auth: User


class PersonalToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        return accounts.owner_of(token)


class Problem(Schema):
    """A sentence or, for a request of the wrong shape, an entry for each wrong field."""

    detail: str | list[dict]


PROBLEMS = frozenset({400, 401, 403, 404, 413, 422})

api = NinjaAPI(
    title="Miyar",
    version="1",
    description="Send a personal token, from your account page, as `Authorization: Bearer TOKEN`.",
    auth=PersonalToken(),
    urls_namespace="api",
    # The library's own page would load its scripts from another site.
    docs_url=None,
)


@api.exception_handler(Refused)
def refused(request: HttpRequest, error: Refused) -> HttpResponse:
    return api.create_response(request, {"detail": said(error.message)}, status=422)


@api.exception_handler(PermissionDenied)
def denied(request: HttpRequest, error: PermissionDenied) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=403)


@api.exception_handler(RequestDataTooBig)
def too_large(request: HttpRequest, error: RequestDataTooBig) -> HttpResponse:
    detail = _("A request may have %(size)s MB at most. Send the pages as a file.")
    size = settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20
    return api.create_response(request, {"detail": detail % {"size": size}}, status=413)
