"""A LibreTranslate server on loopback, which "translates" by reversing the order of the words.

with libretranslate() as server:
    translator = Translator(kind="libretranslate", url=server.url)
"""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


def reword(text, source, target):
    """On the way out the words are reversed. On the way back all but the first are put back."""
    words = text.split()
    is_outward = (source, target) in {("ar", "en"), ("en", "de")}
    return " ".join(words[::-1] if is_outward else words[:1] + words[:0:-1])


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        address = urlsplit(self.path)
        query = dict(parse_qsl(address.query))
        self.server.requests.append(query)
        if address.path != "/translate":
            reply = 404
        elif self.server.key and query.get("api_key") != self.server.key:
            reply = 403
        else:
            reply = self.server.translate(query["q"], query["source"], query["target"])
        failed = isinstance(reply, int)
        body = json.dumps({"error": "Failed"} if failed else {"translatedText": reply}).encode()
        with contextlib.suppress(ConnectionError):
            self.send_response(reply if failed else 200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def libretranslate(translate=reword, key=""):
    """`translate` may return an HTTP status to fail with. The server has `url` and `requests`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.translate, server.key, server.requests = translate, key, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
