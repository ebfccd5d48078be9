"""All that a caller may know of the crawler. Cheap to import: no Scrapy, no trafilatura.

    with Child(MODULE, EVENTS, log=log) as child:      # one child for each job
        for event in child.run(FetchJob([Target(7, url)], Options(allow=["127.0.0.1"]))):
            ...                                        # Progress, or one of EVENTS

Results arrive one at a time and in no fixed order. The child waits for a slow reader, so neither
side's memory grows. A `key` is the caller's own number for a thing, and comes back on its events.
"""

from enum import StrEnum
from typing import Literal

from msgspec import Struct, field

from child.events import Event
from crawler.addresses import MAX_ADDRESS, canonical_address, clean_address, site_of
from crawler.search.saved import (
    MAX_RESULT_FILE,
    MAX_RESULT_FILES,
    MAX_RESULT_ZIP,
    ResultFile,
    read_result_files,
)
from crawler.search.terms import (
    ENGINES,
    MAX_DEPTH,
    PROVIDERS,
    Engine,
    Hit,
    Provider,
    Requests,
    ResultPage,
    Search,
    SearchLink,
    requests_needed,
    search_links,
)
from language.messages import Message

__all__ = [
    "ENGINES", "EVENTS", "MAX_ADDRESS", "MAX_DEPTH", "MAX_RESULT_FILE", "MAX_RESULT_FILES",
    "MAX_RESULT_ZIP", "MODULE", "PROVIDERS", "VIEW_POLICY", "Block", "CorpusText", "CrawlJob",
    "Crawled", "Engine", "Exclusion", "FetchJob", "Fetched", "Hit", "Job", "Options", "Outcome",
    "Policy", "PolicyLink", "Provider", "Reference", "Requests", "ResultFile", "ResultPage",
    "SavedFile", "SavedJob", "Search", "SearchEnd", "SearchJob", "SearchLink", "Searched",
    "Signals", "Snapshot", "Target", "canonical_address", "clean_address", "read_result_files",
    "requests_needed", "search_links", "site_of",
]  # fmt: skip

MODULE = "crawler"
VIEW_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; font-src data:"
"""The Content-Security-Policy under which a snapshot's view is complete."""


class Options(Struct, frozen=True, kw_only=True):
    language: str = "ar"
    """The study's language: asked of sites, and others are proposed for exclusion. "" for any."""
    allow: list[str] = []
    """Hosts, IP addresses or networks ("10.0.0.0/8") that may be fetched although private."""
    only_hosts: list[str] | None = None
    """If given, no other host is contacted or even looked up. Every test must set it."""
    delay: float = 1.0
    """Seconds between pages of one site. Styles and images do not wait."""
    per_host: int = 2
    """Pages requested at once from one site."""
    timeout: float = 30.0
    """Seconds for one request."""
    retries: int = 1
    """Further tries after a timeout, a lost connection, 429 or a server error."""
    max_bytes: int = 10_000_000
    """For one page, after decompression."""
    assets: bool = True
    """Store styles, images and fonts in the view. Turn off where only the text is wanted."""
    render: bool = False
    """Let Chromium, found on the PATH, run each page's scripts. The job fails if it is missing."""
    workers: int = 0
    """Processes that extract. 0 is one for each core."""


class Target(Struct, frozen=True):
    key: int
    url: str


class FetchJob(Struct, tag=True, frozen=True):
    """Fetch addresses. Exactly one `Fetched` comes back for each target."""

    targets: list[Target]
    options: Options = field(default_factory=Options)


class SavedFile(Struct, frozen=True):
    """A saved .html or .mhtml page on this machine. `url` is where it came from, if known."""

    key: int
    path: str
    url: str = ""


class SavedJob(Struct, tag=True, frozen=True):
    """Snapshot saved pages with no network. Exactly one `Fetched` comes back for each file."""

    files: list[SavedFile]
    options: Options = field(default_factory=Options)


class CrawlJob(Struct, tag=True, frozen=True):
    """Follow links from each address, on its own host, for `page_limit` requests a site at most.

    Each site ends with one `Crawled`, which lists its policy pages. Before that, by `purpose`:
    "pages" sends a `Fetched` for every page, with the site's key; "corpus" sends a `CorpusText`
    for every distinct text in the study's language; "policies" sends nothing more, and visits only
    the given page, the home page and the pages that may be, or lead to, policies.
    """

    sites: list[Target]
    purpose: Literal["pages", "policies", "corpus"] = "pages"
    page_limit: int = 20
    options: Options = field(default_factory=Options)


class SearchJob(Struct, tag=True, frozen=True):
    """Run searches through a provider. Every search's last `Searched` has `end` set.

    `secret` is SerpApi's key or DataForSEO's API password, and `login` DataForSEO's API login.
    Neither appears in any event, log line or repr. `base_url` replaces the provider's own.
    """

    provider: Provider
    secret: str
    searches: list[Search]
    login: str = ""
    base_url: str = ""
    retry_wait: float = 15.0
    """Seconds before the first retry of a rate limit or server error; it doubles each time."""
    retries: int = 4
    timeout: float = 180.0

    def __repr__(self) -> str:
        return f"SearchJob({self.provider}, {len(self.searches)} searches)"


Job = FetchJob | SavedJob | CrawlJob | SearchJob


class Outcome(StrEnum):
    OK = "ok"
    NO_TEXT = "no_text"  # HTML with no main text, often built by scripts: try rendering
    NOT_HTML = "not_html"  # a PDF, a video, an image
    BAD_ADDRESS = "bad_address"
    REFUSED_ADDRESS = "refused_address"  # private, or outside `only_hosts`
    ROBOTS = "robots"
    NOT_FOUND = "not_found"  # 404 or 410
    BLOCKED = "blocked"  # 401, 403, 429, 451 or a robot check
    HTTP_ERROR = "http_error"
    UNREACHABLE = "unreachable"  # no such host, or no connection
    CERTIFICATE = "certificate"
    TIMEOUT = "timeout"
    TOO_LARGE = "too_large"
    REDIRECTS = "redirects"  # a loop, or too many
    UNREADABLE = "unreadable"  # the file could not be opened, or extraction failed


class Exclusion(StrEnum):
    LANGUAGE = "language"  # not in the study's language
    VIDEO = "video"  # or audio
    BOOK = "book"  # or another document to download, such as a PDF
    SCIENTIFIC = "scientific"
    FORUM = "forum"
    SOCIAL = "social"
    NEWS = "news"
    UNREACHABLE = "unreachable"  # there is no snapshot, and nothing else is known


class Policy(StrEnum):
    PRIVACY = "privacy"
    CONTACT = "contact"
    FUNDING = "funding"
    ADVERTISING = "advertising"


class Block(Struct, frozen=True, array_like=True):
    """`text[start:end]`, in code points. Cells of a table row are joined by " | "."""

    kind: Literal["heading", "paragraph", "item", "quote", "row"]
    start: int
    end: int


class Reference(Struct, frozen=True):
    """A cited source. `url` is an http(s) address, or ""."""

    text: str
    url: str = ""


class PolicyLink(Struct, frozen=True):
    """`url` is an http(s) address; `text` is the link's wording, or the words found on the page."""

    kind: Policy
    url: str
    text: str


class Signals(Struct, frozen=True, kw_only=True):
    """What the page shows. Its search rank, the remaining signal, is the caller's to add."""

    date: bool = False
    author: bool = False
    medical_reviewer: bool = False
    adverts: bool = False
    references: bool = False
    author_details: bool = False
    feedback: bool = False
    search_box: bool = False
    certification: bool = False


class Snapshot(Struct, frozen=True, kw_only=True):
    """A page as it was. No string holds NUL, and "" means that the page does not say."""

    original: bytes
    """As served or uploaded. For a rendered page, the document after its scripts ran."""
    content_type: str
    text: str
    """The main text: the `blocks`, in order, joined by "\\n". No block holds a line break."""
    blocks: list[Block]
    view: str
    """A whole sanitised HTML document. Serve it as UTF-8, sandboxed, under VIEW_POLICY."""
    title: str = ""
    author: str = ""
    medical_reviewer: str = ""
    published: str = ""
    """ISO, as precise as the page is: "2024-03-20", "2024-03" or "2024". Text, not a date."""
    updated: str = ""
    language: str = ""
    """ISO 639, from the text itself."""
    canonical_url: str = ""
    """The address that the page declares for itself, if on the same site."""
    references: list[Reference] = []
    signals: Signals = field(default_factory=Signals)
    policy_links: list[PolicyLink] = []
    signature: bytes = b""
    """For `language.near_duplicates.groups`."""
    rendered: bool = False


class Fetched(Event, frozen=True, kw_only=True):
    """How one address or file ended. There is a `snapshot` exactly when the outcome is OK."""

    key: int
    url: str
    """As asked for; in a crawl, as linked."""
    final_url: str
    """After redirects."""
    outcome: Outcome
    cause: Message
    """A sentence for the user, whatever the outcome."""
    status: int | None = None
    snapshot: Snapshot | None = None
    exclusion: Exclusion | None = None
    """A proposal for a person to confirm. Always set where there is no snapshot."""


class CorpusText(Event, frozen=True):
    key: int
    url: str
    title: str
    text: str
    signature: bytes


class Crawled(Event, frozen=True, kw_only=True):
    """A site is finished. `outcome` is OK if any page was read, else that of its first address."""

    key: int
    outcome: Outcome
    cause: Message
    pages: int
    reached_limit: bool
    policies: list[PolicyLink]
    """One for each kind at most."""


class SearchEnd(StrEnum):
    DEPTH = "depth"  # as deep as asked
    NO_MORE = "no_more"  # the engine has no further results, or none at all
    REPEATED = "repeated"  # a page added nothing new
    PAGE_LIMIT = "page_limit"  # every page allowed was bought, and some were short
    NO_CREDIT = "no_credit"
    BAD_KEY = "bad_key"
    RATE_LIMIT = "rate_limit"
    ERROR = "error"

    @property
    def is_final(self) -> bool:
        """False where the search was cut short and can be resumed."""
        return self in (self.DEPTH, self.NO_MORE, self.REPEATED, self.PAGE_LIMIT)


class Searched(Event, frozen=True, kw_only=True):
    """One paid request, or the end of a search. Store its parts in one transaction."""

    key: int
    hits: list[Hit] = []
    """The new ones only, with their final ranks."""
    pages_done: int
    paid: int = 0
    """Result pages billed for this event, in the unit of `requests_needed`."""
    end: SearchEnd | None = None
    cause: Message | None = None
    """Set whenever `end` is."""


EVENTS = Fetched | CorpusText | Crawled | Searched
