"""A loopback web site, and ways to run the crawler against it."""

import contextlib
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from child.events import Progress
from child.process import Child
from crawler.contract import EVENTS, MODULE, FetchJob, Options, Target
from crawler.markup import Document
from crawler.page.reading import Wanted, read_page

HTML = "text/html; charset=utf-8"
PROSE = (
    "<p>يرتفع ضغط الدم عندما يدفع القلب الدم في الشرايين بقوة أكبر من المعتاد، وقد يبقى سنوات "
    "بلا أعراض ظاهرة، ولهذا ينصح الأطباء بقياسه مرة كل عام على الأقل لكل من تجاوز الأربعين.</p>"
    "<p>يبدأ العلاج عادة بتقليل الملح والمشي اليومي والامتناع عن التدخين، فإذا لم تكف هذه "
    "الخطوات وصف الطبيب دواء يناسب عمر المريض وحالة كليتيه، ثم تابع أثره في الأسابيع التالية.</p>"
)


def article(inside="", head="", before="", after="", prose=PROSE, title="ارتفاع ضغط الدم"):
    return (
        f'<!doctype html><html lang="ar" dir="rtl"><head><title>{title} | شفاء</title>{head}</head>'
        f"<body>{before}<article><h1>{title}</h1>{inside}{prose}</article>{after}</body></html>"
    )


def reading(html, url="https://shifa.example/page"):
    return read_page(Document(html.encode(), HTML, url), Wanted("ar"))


class Reply(NamedTuple):
    body: str | bytes = ""
    status: int = 200
    content_type: str = HTML
    headers: dict = {}


class Asked(NamedTuple):
    path: str
    headers: dict
    body: bytes
    at: float


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        asked = Asked(self.path, dict(self.headers), body, time.monotonic())
        self.server.asked.append(asked)
        reply = self.server.routes.get(self.path.partition("?")[0], Reply(status=404))
        reply = reply(asked) if callable(reply) else reply
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        content = reply.body.encode() if isinstance(reply.body, str) else reply.body
        headers = {"Content-Type": reply.content_type, "Content-Length": len(content)}
        with contextlib.suppress(OSError):
            self.send_response(reply.status)
            for name, value in (headers | reply.headers).items():
                if value is not None:
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


class Site(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, routes, host="127.0.0.1", tls=None):
        super().__init__((host, 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.routes, self.asked = routes, []
        self.url = f"http{'s' if tls else ''}://{host}:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    @property
    def paths(self):
        return [asked.path for asked in self.asked]


def redirect(location):
    return Reply(status=302, headers={"Location": location})


def options(**changes):
    loopback = {"allow": ["127.0.0.1"], "only_hosts": ["127.0.0.1"], "delay": 0, "retries": 0}
    return Options(**loopback | changes)


def run(job, log=print):
    with Child(MODULE, EVENTS, log=log) as child:
        return [event for event in child.run(job) if not isinstance(event, Progress)]


def fetch(urls, **changes):
    """Each address's result, by the name given to it."""
    events = run(FetchJob([Target(*pair) for pair in enumerate(urls.values())], options(**changes)))
    assert sorted(event.key for event in events) == list(range(len(urls)))
    return {list(urls)[event.key]: event for event in events}
