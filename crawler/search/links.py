"""The address behind an engine's link."""

import base64
import re
from urllib.parse import parse_qs, urljoin, urlsplit

from crawler.addresses import MAX_ADDRESS, clean_address, host_of
from crawler.markup import tidy
from crawler.search.terms import Engine, Hit
from language.messages import Refused

_ENGINE_HOST = re.compile(r"(?:www\.|cn\.)?(google|bing)(?:\.com?)?(?:\.[a-z]{2})?")


def engine_of(url: str) -> Engine | None:
    found = _ENGINE_HOST.fullmatch(host_of(url))
    if not found:
        return None
    return "google" if found[1] == "google" else "bing"


def engine_path(url: str) -> str:
    """The path of a link to an engine's own host; "" for any other link."""
    return urlsplit(url).path if engine_of(url) else ""


def parameter(url: str, name: str) -> str:
    return parse_qs(url.partition("#")[0].partition("?")[2]).get(name, [""])[0]


def absolute(link: str, engine: Engine) -> str:
    link = tidy(link)
    return urljoin(f"https://www.{engine}.com/", link) if re.match(r"/(?!/\[)", link) else link


def hit(rank: int, link: str, title: str, engine: Engine) -> Hit:
    link = absolute(link, engine)
    url = tidy(_unwrapped(link))
    try:
        clean_address(url)
    except Refused:
        return Hit(rank, link[:MAX_ADDRESS], tidy(title), resolved=False)
    return Hit(rank, url, tidy(title))


def _unwrapped(link: str) -> str:
    path = engine_path(link)
    if path == "/ck/a":
        coded = parameter(link, "u").removeprefix("a1")
        try:
            link = base64.urlsafe_b64decode(coded + "==").decode()
        except ValueError:
            return ""
    elif path in ("/url", "/goto", "/interstitial"):
        # /goto holds a token that only Google can read, so it comes out as no address.
        link = parameter(link, "url") or parameter(link, "q")
    return link if link.lower().startswith(("http://", "https://")) else ""
