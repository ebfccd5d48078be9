"""Which hosts may be contacted. Pure: it looks nothing up."""

import ipaddress
from collections.abc import Iterable

from crawler.contract import Outcome
from crawler.outcomes import Failure
from language.messages import message

Network = ipaddress.IPv4Network | ipaddress.IPv6Network


class Guard:
    def __init__(self, allow: Iterable[str], only_hosts: Iterable[str] | None) -> None:
        self._names = set(map(_plain, allow))
        self._networks = [network for name in self._names if (network := _network(name))]
        self._only = None if only_hosts is None else set(map(_plain, only_hosts))

    def lists(self, host: str) -> bool:
        return self._only is None or _plain(host) in self._only

    def permits(self, host: str, address: str) -> bool:
        """Whether `host`, having turned out to be at `address`, may be contacted."""
        ip = ipaddress.ip_address(address)
        is_public = ip.version == 4 and ip.is_global and not ip.is_multicast
        is_allowed = _plain(host) in self._names or any(ip in one for one in self._networks)
        return is_public or is_allowed

    def check(self, host: str) -> None:
        """Refuse what can be refused before any look-up."""
        if not self.lists(host):
            cause = message("%(host)s is not among the hosts that may be fetched.", host=host)
            raise Failure(Outcome.REFUSED_ADDRESS, cause)
        # Scrapy's resolver, where names are checked, knows IPv4 alone.
        if ":" in host:
            cause = message("IPv6 addresses are not fetched. Use the site's name.")
            raise Failure(Outcome.REFUSED_ADDRESS, cause)
        if _network(host) and not self.permits(host, host):
            raise private(host)


def private(host: str) -> Failure:
    cause = message(
        "%(host)s is a private address. An admin can allow it in MIYAR_CRAWL_ALLOW.", host=host
    )
    return Failure(Outcome.REFUSED_ADDRESS, cause)


def _plain(host: str) -> str:
    return host.strip().lower().rstrip(".")


def _network(text: str) -> Network | None:
    try:
        return ipaddress.ip_network(text, strict=False)
    except ValueError:
        return None
