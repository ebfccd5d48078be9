"""One job fetches everything, as starting a child is the slow part. Each test reads its share."""

import base64
import datetime
import gzip
import ipaddress
import socket
import ssl
import threading
from types import SimpleNamespace
from urllib.parse import quote

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from child.events import Progress
from child.process import Child
from crawler.contract import EVENTS, MODULE, Exclusion, FetchJob, Outcome, Target
from tests.crawler.helpers import Reply, Site, article, fetch, options, redirect

PIXEL = b"\x89PNG one pixel"
LIMIT = 200_000
LONG_PATH = "/" + quote("ضغط" * 150)


def self_signed(folder):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "127.0.0.1")])
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    day = datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(names, False).sign(key, hashes.SHA256())
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    (folder / "site.pem").write_bytes(secret + certificate.public_bytes(pem))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "site.pem")
    return context


def routes(inner, released):
    tries = iter([Reply(status=503), article()])
    styled = article(
        f'<img src="/photo"><img src="{inner}/photo">'
        '<img src="/moved-photo"><img src="/big-photo">',
        head='<link rel="stylesheet" href="/css/a.css">'
        f'<link rel="stylesheet" href="{inner}/a.css">',
    )
    sheet = '@import "b.css"; h1{background:url(../tile)} .absent{background:url(/unused)}'
    return {
        "/robots.txt": Reply("User-agent: *\nDisallow: /closed", content_type="text/plain"),
        "/plain": article(),
        LONG_PATH: article(),
        "/utf-8": Reply(article().encode(), content_type="text/html"),
        "/windows-1256": Reply(article().encode("cp1256"), content_type="text/html"),
        "/raw-location": redirect("/ضغط".encode().decode("latin-1")),
        "/%D8%B6%D8%BA%D8%B7": article("<p>١٠ رمضان ١٤٤٥</p>"),
        "/refresh": '<meta http-equiv="refresh" content="0; url=/plain">',
        "/styled": styled,
        "/styled-too": styled,
        "/css/a.css": Reply(sheet, content_type="text/css"),
        "/css/b.css": Reply('@import "a.css"; p{color:teal}', content_type="text/css"),
        "/photo": Reply(PIXEL, content_type="image/png"),
        "/tile": Reply(b"GIF89a", content_type="image/gif"),
        "/big-photo": Reply(PIXEL * 200_000, content_type="image/png"),
        "/moved-photo": redirect(f"{inner}/photo"),
        "/flaky": lambda asked: next(tries),
        "/closed": article(),
        "/to-closed": redirect("/closed"),
        "/to-private": redirect(inner),
        "/to-file": redirect("file:///no-such-file"),
        "/loop": redirect("/loop"),
        "/forbidden": Reply(status=403),
        "/broken": Reply(status=500),
        "/slow": lambda asked: released.wait(60) and "",
        "/large": "x" * (LIMIT + 1),
        "/unsized": Reply("x" * (LIMIT + 1), headers={"Content-Length": None}),
        "/packed": Reply(gzip.compress(b"x" * LIMIT * 50), headers={"Content-Encoding": "gzip"}),
        "/cut-short": Reply(article(), headers={"Content-Length": 9000}),
        "/film": Reply(b"x" * (LIMIT + 1), content_type="video/mp4"),
        "/book": Reply(b"%PDF-1.7", content_type="application/octet-stream"),
        "/empty": '<div id="app"></div><noscript>Please enable JavaScript.</noscript>',
        "/challenge": "<title>Just a moment...</title><p>Checking that you are human.",
    }


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    released = threading.Event()
    with (
        Site({"/": article(), "/photo": PIXEL}, host="127.0.0.2") as inner,
        Site(routes(inner.url, released)) as site,
        Site({"/": article()}, tls=self_signed(tmp_path_factory.mktemp("tls"))) as untrusted,
        socket.socket() as silent,
    ):
        silent.bind(("127.0.0.1", 0))
        skipped = (".txt", ".css", "photo", "tile")
        urls = {path: site.url + path for path in site.routes if not path.endswith(skipped)}
        urls |= {
            "/missing": f"{site.url}/missing",
            "private": inner.url,
            "private as a number": f"http://2130706434:{inner.server_port}/",
            "unlisted": f"http://localhost:{site.server_port}/unlisted",
            "untrusted": untrusted.url,
            "not listening": f"http://127.0.0.1:{silent.getsockname()[1]}/",
            "not an address": "ضغط الدم",
        }
        listed = ["127.0.0.1", "127.0.0.2", "2130706434"]
        results = fetch(urls, only_hosts=listed, max_bytes=LIMIT, timeout=4, retries=1, per_host=8)
        released.set()
        yield SimpleNamespace(results=results, site=site, inner=inner)


def test_a_snapshot_holds_the_bytes_the_text_and_a_view(job):
    result = job.results["/plain"]

    assert (result.outcome, result.status, result.exclusion) == (Outcome.OK, 200, None)
    assert result.snapshot.original == article().encode()
    assert "يبدأ العلاج عادة بتقليل الملح" in result.snapshot.text
    assert "<h1>ارتفاع ضغط الدم</h1>" in result.snapshot.view


@pytest.mark.parametrize("name", ["/utf-8", "/windows-1256", "/flaky", "/refresh", LONG_PATH])
def test_the_same_text_arrives_by_any_route(job, name):
    assert job.results[name].snapshot.text == job.results["/plain"].snapshot.text


def test_a_location_in_raw_utf_8_is_followed(job):
    result = job.results["/raw-location"]

    assert result.final_url == f"{job.site.url}/%D8%B6%D8%BA%D8%B7"
    assert result.snapshot.published == "2024-03-20"


@pytest.mark.parametrize(
    ("name", "outcome"),
    [
        ("/missing", Outcome.NOT_FOUND),
        ("/forbidden", Outcome.BLOCKED),
        ("/challenge", Outcome.BLOCKED),
        ("/broken", Outcome.HTTP_ERROR),
        ("/to-file", Outcome.HTTP_ERROR),
        ("/closed", Outcome.ROBOTS),
        ("/to-closed", Outcome.ROBOTS),
        ("/loop", Outcome.REDIRECTS),
        ("/slow", Outcome.TIMEOUT),
        ("/large", Outcome.TOO_LARGE),
        ("/unsized", Outcome.TOO_LARGE),
        ("/packed", Outcome.TOO_LARGE),
        ("/cut-short", Outcome.UNREACHABLE),
        ("/empty", Outcome.NO_TEXT),
        ("/to-private", Outcome.REFUSED_ADDRESS),
        ("private", Outcome.REFUSED_ADDRESS),
        ("private as a number", Outcome.REFUSED_ADDRESS),
        ("unlisted", Outcome.REFUSED_ADDRESS),
        ("untrusted", Outcome.CERTIFICATE),
        ("not listening", Outcome.UNREACHABLE),
        ("not an address", Outcome.BAD_ADDRESS),
    ],
)
def test_every_failure_has_its_own_outcome(job, name, outcome):
    result = job.results[name]

    assert result.outcome is outcome, str(result.cause)
    assert (result.snapshot, result.exclusion) == (None, Exclusion.UNREACHABLE)


def test_films_and_documents_are_proposed_as_such(job):
    film, book = job.results["/film"], job.results["/book"]

    assert (film.outcome, film.exclusion) == (Outcome.NOT_HTML, Exclusion.VIDEO)
    assert (book.outcome, book.exclusion) == (Outcome.NOT_HTML, Exclusion.BOOK)


def test_nothing_forbidden_is_ever_requested(job):
    assert job.inner.asked == []
    assert not {"/closed", "/unlisted"} & set(job.site.paths)
    assert "MIYAR_CRAWL_ALLOW" in str(job.results["/to-private"].cause)


def test_the_view_holds_the_styles_and_images_that_the_page_uses(job):
    view = job.results["/styled"].snapshot.view

    assert view.count(f"data:image/png;base64,{base64.b64encode(PIXEL).decode()}") == 1
    assert "p{color:teal}" in view
    assert 'h1{background:url("data:image/gif;base64,' in view
    assert "127.0.0." not in view and len(view) < 5000
    assert view == job.results["/styled-too"].snapshot.view
    assert (job.site.paths.count("/photo"), job.site.paths.count("/unused")) == (1, 0)


def test_requests_say_who_asks_and_in_which_language(job):
    headers = next(asked.headers for asked in job.site.asked if asked.path == "/plain")

    assert "Miyar" in headers["User-Agent"]
    assert headers["Accept-Language"].startswith("ar")


def test_a_name_is_refused_for_its_private_address_unless_allowed():
    with Site({"/": article()}) as site:
        urls = {"page": f"http://localhost:{site.server_port}/"}

        refused = fetch(urls, allow=[], only_hosts=["localhost"])["page"]
        assert (refused.outcome, site.asked) == (Outcome.REFUSED_ADDRESS, [])

        assert fetch(urls, allow=["127.0.0.0/8"], only_hosts=["localhost"])["page"].snapshot


def test_a_host_that_serves_no_images_is_left_in_peace():
    with Site({"/": article("".join(f'<img src="/{n}">' for n in range(80)))}) as site:
        assert fetch({"page": site.url})["page"].snapshot

    assert 50 <= len(site.asked) <= 60


def test_a_slow_reader_holds_the_crawler_back_and_one_site_gets_few_requests_at_once():
    lock, busy, peaks = threading.Lock(), [], []

    def page(asked):
        with lock:
            busy.append(asked)
            peaks.append(len(busy))
        threading.Event().wait(0.005)
        with lock:
            busy.remove(asked)
        return article(head=f"<!--{'x' * 100_000}-->")

    with Site({"/": page}) as site, Child(MODULE, EVENTS, log=print) as child:
        targets = [Target(n, f"{site.url}/?{n}") for n in range(150)]
        ahead, last = [], None
        for event in child.run(FetchJob(targets, options(per_host=2))):
            if isinstance(event, Progress):
                if event.done == 1:
                    threading.Event().wait(1.5)
                ahead.append(len(peaks) - event.done)
                last = event

    assert (last.done, last.total) == (150, 150)
    assert max(ahead) <= 30
    assert max(peaks) <= 2
