import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from w3lib.url import canonicalize_url, safe_url_string

from crawler.addresses import PLAIN
from crawler.contract import canonical_address, clean_address, search_links, site_of
from crawler.guard import Guard
from crawler.outcomes import Failure
from crawler.page.outline import resolve, resolve_in_full
from language.messages import Refused


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("\u200f https://Shifa.example/ضغط#أعلى\u200e", "https://shifa.example/%D8%B6%D8%BA%D8%B7"),
        ("<www.shifa.example>", "https://www.shifa.example/"),
        ("shifa.example:8080/a b?x=%2B", "https://shifa.example:8080/a%20b?x=%2B"),
        ("HTTP://مثال.example/", "http://xn--mgbh0fb.example/"),
        ("https://shifa.example/#!/asthma", "https://shifa.example/#!/asthma"),
    ],
)
def test_a_pasted_address_is_cleaned(typed, url):
    assert clean_address(typed) == url


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        (" ", "empty"),
        ("javascript:void(0)", "does not start with"),
        ("ضغط الدم", "not a web address"),
        ("See the page. Thanks", "not a web address"),
        ("12.5", "not a web address"),
        ("http://shifa.example:port/", "not a web address"),
        ("https://me:secret@shifa.example/", "password"),
        ("https://shifa.example/" + "ض" * 2000, "at most"),
    ],
)
def test_what_is_no_address_is_refused(typed, words):
    with pytest.raises(Refused, match=words):
        clean_address(typed)


@given(st.text(max_size=30), st.sampled_from(["", "https://", "https://a.example/"]))
def test_cleaning_twice_changes_nothing(text, start):
    try:
        url = clean_address(start + text)
    except Refused:
        return
    assert url.isascii() and clean_address(url) == url
    assert canonical_address(url) and site_of(url)


def test_spellings_of_one_page_share_a_canonical_address():
    spellings = [
        "http://www.shifa.example:80/ضغط/?b=2&a=1&utm_source=x",
        "https://shifa.example/%d8%b6%d8%ba%d8%b7?a=1&srsltid=y&b=2#:~:text=x",
    ]
    others = ["https://shifa.example/ضغط?a=1", "https://en.shifa.example/ضغط?a=1&b=2"]

    assert len({canonical_address(clean_address(url)) for url in spellings}) == 1
    assert len({canonical_address(clean_address(url)) for url in spellings + others}) == 3


@pytest.mark.parametrize(
    ("url", "site"),
    [
        ("https://portal.moh.gov.sa/x", "moh.gov.sa"),
        ("https://sihha.blogspot.com/", "sihha.blogspot.com"),
        ("http://www.eurekalert.org:80/", "eurekalert.org"),
        ("http://127.0.0.1:8000/", "127.0.0.1"),
        ("", ""),
    ],
)
def test_sites(url, site):
    assert site_of(url) == site


STEPS = st.lists(
    st.sampled_from(["a", "B.c", "/", "/", ".", "%D8", "%2E", "?", "=", "#", ":", "ض"])
)


@settings(max_examples=500)
@given(STEPS, st.sampled_from(["", "/", "http://b.example", "https://b.example:443/"]), STEPS)
def test_the_quick_way_to_resolve_a_link_agrees_with_the_full_way(path, start, steps):
    base, href = "https://a.example/" + "".join(path), start + "".join(steps)

    assert resolve(base, href) == resolve_in_full(base, href)


def test_search_links_cover_every_rank():
    google, bing = (search_links("ضغط", engine, "ar", "SA", 25) for engine in ("google", "bing"))

    assert [(link.first_rank, link.last_rank) for link in google] == [(1, 10), (11, 20), (21, 25)]
    assert google[1].url.endswith("/search?q=%D8%B6%D8%BA%D8%B7&hl=ar&gl=sa&start=10")
    assert bing[1].url.endswith("&setlang=ar&cc=SA&first=11")


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.1.2.3",
        "172.16.0.1",
        "192.168.1.1",
        "169.254.1.1",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.1",
        "255.255.255.255",
        "::1",
        "::ffff:10.0.0.1",
    ],
)
def test_the_guard_refuses_private_addresses(address):
    guard = Guard([], None)

    assert not guard.permits("shifa.example", address)
    with pytest.raises(Failure):
        guard.check(address)


def test_the_guard_permits_public_and_listed_addresses():
    guard = Guard(["Intranet.Hospital", "10.1.0.0/16"], None)

    assert guard.permits("shifa.example", "93.184.216.34")
    assert guard.permits("intranet.hospital", "192.168.0.9")
    assert guard.permits("wiki", "10.1.2.3")
    assert not guard.permits("wiki", "10.2.2.3")


def test_the_contract_loads_no_heavy_library():
    heavy = {"scrapy", "trafilatura", "datasketch", "numpy", "django"}
    code = f"import sys, crawler.contract; sys.exit(bool({heavy} & set(sys.modules)))"

    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@given(st.from_regex(PLAIN, fullmatch=True))
def test_an_address_that_skips_w3lib_is_one_that_it_would_leave_unchanged(url):
    assert safe_url_string(url) == canonicalize_url(url, keep_fragments=True) == url
    # A fragment sends it the long way.
    assert clean_address(url) == clean_address(f"{url}#top") == url
    assert site_of(url) == site_of(f"{url}#top")
    assert canonical_address(url) == canonical_address(f"{url}#top")
