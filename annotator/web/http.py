"""Small things that most views need."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.utils.http import content_disposition_header, url_has_allowed_host_and_scheme

from annotator.figures import drawing
from annotator.models.accounts import User


class Request(HttpRequest):
    """A request that has passed the sign-in middleware."""

    user: User


def posted(request: HttpRequest) -> QueryDict | None:
    """A form's data. `request.POST or None` would take an empty post for no post."""
    return request.POST if request.method == "POST" else None


def number(text: str | None) -> int:
    """An id from a form or a link. 0, which names no row, where it is not one."""
    return int(text) if text and text.isdecimal() and len(text) < 19 else 0


def back(request: HttpRequest) -> HttpResponse:
    referrer = request.headers.get("Referer", "")
    is_ours = url_has_allowed_host_and_scheme(referrer, {request.get_host()})
    return redirect(referrer if is_ours else "home")


def paginate(request: HttpRequest, rows: Any, size: int = 50) -> Page:
    return Paginator(rows, size).get_page(request.GET.get("page"))


def paginate_wide(request: HttpRequest, rows: QuerySet, details: QuerySet, size: int = 50) -> Page:
    """For `rows` that the database must sort: it sorts bare ids, and `details` fills in a page."""
    page = paginate(request, rows.values_list("pk", flat=True), size)
    found = details.in_bulk(ids := list(page))
    page.object_list = [found[pk] for pk in ids if pk in found]
    return page


def figure_response(
    draw: drawing.Draw, *, size: tuple[float, float], extension: str, name: str
) -> HttpResponse:
    if extension not in drawing.CONTENT_TYPES:
        raise Http404
    headers = {
        "Content-Disposition": content_disposition_header(False, f"{name}.{extension}"),
        "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:",
    }
    picture = drawing.render(draw, size=size, extension=extension)
    return HttpResponse(picture, content_type=drawing.CONTENT_TYPES[extension], headers=headers)
