"""The providers' JSON replies, as far as Miyar reads them."""

from typing import Any

import msgspec
from msgspec import Struct, field

from crawler.markup import tidy
from crawler.search.links import hit
from crawler.search.terms import ENGINES, Engine, Hit, ResultPage
from language.messages import Refused

# DataForSEO's status codes.
SUCCESS, NO_RESULTS, PARTIAL_RESULTS = 20000, 40102, 40106


class _Metadata(Struct):
    status: str = ""


class _Parameters(Struct):
    engine: str = ""
    q: str = ""
    start: int = 0
    first: int = 1


class _Organic(Struct):
    link: str | None = None
    title: str | None = None


class _Pagination(Struct):
    next: str | None = None


class SerpApiReply(Struct):
    error: str = ""
    search_metadata: _Metadata = field(default_factory=_Metadata)
    search_parameters: _Parameters = field(default_factory=_Parameters)
    organic_results: list[_Organic] = []
    serpapi_pagination: _Pagination = field(default_factory=_Pagination)

    @property
    def succeeded(self) -> bool:
        """A search that finds nothing has an `error` too, yet its status is "Success"."""
        return self.search_metadata.status == "Success" or bool(self.organic_results)

    def hits(self, engine: Engine, first_rank: int) -> list[Hit]:
        # Numbered here, since "position" starts again on each page.
        results = enumerate(self.organic_results, first_rank)
        return [hit(rank, one.link or "", one.title or "", engine) for rank, one in results]


class _Item(Struct):
    type: str = ""
    rank_group: int = 0
    url: Any = None
    title: Any = None


class _Result(Struct):
    keyword: str = ""
    pages_count: int | None = None
    items: list[_Item] | None = None


class _Asked(Struct):
    se: str = ""
    keyword: str = ""


class Task(Struct):
    status_code: int = 0
    status_message: str = ""
    cost: float | None = None
    data: _Asked | None = None
    result: list[_Result] | None = None

    @property
    def succeeded(self) -> bool:
        return self.status_code in (SUCCESS, NO_RESULTS, PARTIAL_RESULTS)

    @property
    def found(self) -> _Result:
        return self.result[0] if self.result else _Result()

    def hits(self, engine: Engine) -> list[Hit]:
        # rank_group counts organic results alone; rank_absolute would count adverts and boxes.
        organic = [item for item in self.found.items or [] if item.type == "organic"]
        return [hit(i.rank_group, str(i.url or ""), str(i.title or ""), engine) for i in organic]


class DataForSeoReply(Struct):
    status_code: int
    status_message: str = ""
    tasks: list[Task] | None = None

    def all_tasks(self) -> list[Task]:
        """The tasks, or one that carries the failure of the whole reply."""
        if self.status_code == SUCCESS and self.tasks:
            return self.tasks
        code = 0 if self.status_code == SUCCESS else self.status_code
        return [Task(code, self.status_message)]


def read_reply(text: str) -> ResultPage:
    """A reply that someone saved to a file."""
    try:
        reply = msgspec.json.decode(text)
        if isinstance(reply, dict) and "status_code" in reply:
            return _from_dataforseo(msgspec.convert(reply, DataForSeoReply, strict=False))
        return _from_serpapi(msgspec.convert(reply, SerpApiReply, strict=False))
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise Refused(
            "This is not a reply of SerpApi or DataForSEO: %(cause)s", cause=str(error)
        ) from error


def _from_serpapi(reply: SerpApiReply) -> ResultPage:
    if not reply.succeeded and reply.error:
        raise _failure(reply.error)
    asked = reply.search_parameters
    engine = _engine(asked.engine.removesuffix("_light"))
    first = max(asked.start + 1 if engine == "google" else asked.first, 1)
    hits = reply.hits(engine, first)
    return ResultPage(engine, "ok" if hits else "no results", tidy(asked.q), first, hits, "serpapi")


def _from_dataforseo(reply: DataForSeoReply) -> ResultPage:
    task, *others = reply.all_tasks()
    if others:
        raise Refused("This reply holds several searches. Save each to a file of its own.")
    if not task.succeeded:
        raise _failure(task.status_message)
    asked = task.data or _Asked()
    engine = _engine(asked.se)
    hits, query = task.hits(engine), tidy(task.found.keyword or asked.keyword)
    return ResultPage(engine, "ok" if hits else "no results", query, 1, hits, "dataforseo")


def _engine(name: str) -> Engine:
    for engine in ENGINES:
        if engine == name.strip().lower():
            return engine
    raise Refused("This is not a provider's reply to a web search on Google or Bing.")


def _failure(words: str) -> Refused:
    return Refused("This reply holds an error, not results: %(cause)s", cause=tidy(words)[:300])
