"""Web addresses: cleaning what people paste, and telling when two lead to one page."""

import functools
import re
from typing import Any
from urllib.parse import SplitResult, urlsplit, urlunsplit

from w3lib.url import canonicalize_url, safe_url_string

from language.messages import Refused
from language.normalise import without_direction_marks

MAX_ADDRESS = 8000
"""Characters, once percent-encoded: an Arabic letter takes six."""

_WRAPPING = " \t\r\n\xa0\u200b<>\"'«»“”‘’"
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_HOST = re.compile(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*\.?|[0-9a-f:.]+")
_BARE_HOST = re.compile(r"([\w-]+\.)+[^\W\d]|\d+(\.\d+){3}|localhost\b")
# Most addresses are like this, and parsing takes long to leave them as they are.
PLAIN = re.compile(
    r"(https?)://([a-z](?:[a-z0-9-]|\.(?!\.)){0,60}[a-z])"
    r"((?:/(?:[A-Za-z0-9_-]|%[89A-F][0-9A-F]|(?<!/)\.)*)+)"
)
_SAME_HOST = re.compile(r"^www\.|\.?(:(80|443))?$")
_TRACKING = re.compile(
    r"(utm_\w+|gclid|gbraid|wbraid|gad_source|dclid|fbclid|msclkid|srsltid|yclid|igshid"
    r"|mc_cid|mc_eid|_ga|_gl|phpsessid|jsessionid)=",
    re.IGNORECASE,
)


def clean_address(text: str) -> str:
    """Pasted text as an ASCII http(s) address, with https:// added if left out.

    Raises Refused with the cause. Nothing is looked up: private addresses are refused on fetching.
    """
    typed = without_direction_marks(text).strip(_WRAPPING)
    if not typed:
        raise Refused("The address is empty.")
    if len(typed) > MAX_ADDRESS or len(url := _encoded(typed)) > MAX_ADDRESS:
        raise Refused("An address may have %(limit)s characters at most.", limit=MAX_ADDRESS)
    return url


def _encoded(typed: str) -> str:
    if PLAIN.fullmatch(typed):
        return typed
    has_scheme = bool(_SCHEME.match(typed))
    shown = typed[:100].replace("\0", "")
    if has_scheme and not typed.lower().startswith(("http://", "https://")):
        raise Refused("“%(text)s” does not start with http:// or https://.", text=shown)
    url = typed if has_scheme else f"https://{typed.lstrip('/')}"
    try:
        parts = urlsplit(safe_url_string(url))
        host, _ = parts.hostname or "", parts.port
    except ValueError:
        host = ""
    if not _HOST.fullmatch(host) or not (has_scheme or _BARE_HOST.match(typed.lstrip("/"))):
        raise Refused("“%(text)s” is not a web address.", text=shown)
    if "@" in parts.netloc:
        raise Refused("An address may not hold a user name or password.")
    # Only a script's route ("#!/page", "#/page") names a page; other fragments name a spot in it.
    route = parts.fragment if parts.fragment.startswith(("!", "/")) else ""
    return urlunsplit((parts.scheme, parts.netloc.lower(), parts.path or "/", parts.query, route))


def canonical_address(url: str) -> str:
    """A key that is equal for two spellings of one cleaned address. Compare it; do not fetch it.

    It ignores http against https, "www.", default ports, a closing slash, tracking parameters,
    the order of parameters and the way letters are percent-encoded.
    """
    parts = _plain_parts(url) or urlsplit(canonicalize_url(url, keep_fragments=True))
    host = _SAME_HOST.sub("", parts.netloc.lower())
    query = "&".join(pair for pair in parts.query.split("&") if not _TRACKING.match(pair))
    route = parts.fragment if parts.fragment.startswith(("!", "/")) else ""
    return urlunsplit(("https", host, parts.path.rstrip("/") or "/", query, route))


def _plain_parts(url: str) -> SplitResult | None:
    plain = PLAIN.fullmatch(url)
    return plain and SplitResult(plain[1], plain[2], plain[3], "", "")


def host_of(url: str) -> str:
    """The host in lower case, or "" where there is none."""
    try:
        return ((_plain_parts(url) or urlsplit(url)).hostname or "").rstrip(".")
    except ValueError:
        return ""


def site_of(url: str) -> str:
    """The registrable domain ("moh.gov.sa"), the host for an IP address, or "" with no host.

    Blogs on a shared platform ("name.blogspot.com") are sites of their own.
    """
    return _site(host_of(url))


@functools.lru_cache(maxsize=4096)
def _site(host: str) -> str:
    return _suffix_list()(host).top_domain_under_public_suffix or host


@functools.cache
def _suffix_list() -> Any:
    import tldextract

    # The copy of the Public Suffix List inside the package: no network and no cache folder.
    return tldextract.TLDExtract(
        suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True
    )
