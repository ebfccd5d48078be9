"""What every operation shares: who is asking, how lists are paged, and how a refusal is told."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from django import forms
from django.conf import settings
from django.core.exceptions import PermissionDenied, RequestDataTooBig
from django.http import HttpRequest, HttpResponse
from django.http.multipartparser import MultiPartParserError
from django.utils.translation import gettext as _
from ninja import NinjaAPI, Schema, pagination
from ninja.errors import ValidationError
from ninja.security import HttpBearer
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from annotator.locale import said
from annotator.models.accounts import User
from annotator.services import accounts
from annotator.tables.faults import Faults
from language.messages import Message, Refused

MOST_IN_A_LIST = 1000
# PostgreSQL can store no NUL, and can look for none.
STORABLE = r"^[^\x00]*$"

Name = Annotated[str, Field(max_length=200, pattern=STORABLE)]
Count = Annotated[int, Field(ge=0, le=10**9)]
Id = Annotated[int, Field(ge=1, le=2**53)]
# A stored sentence, in the language that the request accepts.
Said = Annotated[str, BeforeValidator(lambda v: said(v) if isinstance(v, Message) else v)]


class Request(HttpRequest):
    """A request whose token was accepted. A browser's session never is."""

    auth: User
    user: User


class PersonalToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if owner := accounts.owner_of(token):
            # For the code that the API shares with the pages.
            request.user = owner
        return owner


class Given(BaseModel):
    """A request's body. A misspelt field is refused, as it would otherwise go unnoticed."""

    model_config = ConfigDict(extra="forbid")


class Problem(Schema):
    """A sentence or else an entry for each wrong field of a request, or wrong cell of a file."""

    detail: str | list[dict]


class Estimate(Schema):
    """With its 95% interval. An undefined figure has no value, and a reason."""

    value: float | None
    low: float | None
    high: float | None
    reason: Said | None


class Paged(pagination.LimitOffsetPagination):
    class Input(Schema):
        limit: int = Field(100, ge=1, le=MOST_IN_A_LIST)
        offset: Count = 0


paged = pagination.paginate(Paged, max_limit=MOST_IN_A_LIST)

PROBLEMS = frozenset({400, 401, 403, 404, 409, 413, 422})

api = NinjaAPI(
    title="Miyar",
    version="1",
    description="Send a personal token, from your account page, as `Authorization: Bearer TOKEN`.",
    auth=PersonalToken(),
    urls_namespace="api",
    # The library's own page would load its scripts from another site.
    docs_url=None,
)


def one_of(values: Iterable[str]) -> Any:
    """Spelt out in place: the description tells classes apart by name, and three are "State"."""
    return Literal[tuple(values)]


def gives(shape: Any, status: int = 200) -> dict[Any, Any]:
    return {status: shape, PROBLEMS: Problem}


def filled(form: type[forms.BaseForm], given: dict[str, Any], *arguments: Any) -> Any:
    """A page's own form, so that the API has the page's defaults and its rules."""
    blank = form(None, *arguments)
    bound = form({name: blank[name].initial for name in blank.fields} | given, *arguments)
    if not bound.is_valid():
        wrong = [(name, error) for name, errors in bound.errors.items() for error in errors]
        raise ValidationError([{"loc": ["body", name], "msg": error} for name, error in wrong])
    return bound


@api.exception_handler(Refused)
def refused(request: HttpRequest, error: Refused) -> HttpResponse:
    return api.create_response(request, {"detail": said(error.message)}, status=422)


@api.exception_handler(Faults)
def faulty(request: HttpRequest, error: Faults) -> HttpResponse:
    faults = [{"row": f.row, "column": f.column, "msg": said(f.said)} for f in error.faults]
    return api.create_response(request, {"detail": faults}, status=422)


@api.exception_handler(PermissionDenied)
def denied(request: HttpRequest, error: PermissionDenied) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=403)


@api.exception_handler(MultiPartParserError)
def garbled(request: HttpRequest, error: MultiPartParserError) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=400)


@api.exception_handler(RequestDataTooBig)
def too_large(request: HttpRequest, error: RequestDataTooBig) -> HttpResponse:
    detail = _("A request may have %(size)s MB at most. Send the pages as a file.")
    size = settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20
    return api.create_response(request, {"detail": detail % {"size": size}}, status=413)
