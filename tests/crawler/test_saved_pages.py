import asyncio
import base64
import json
import os
import subprocess
import sys
from email.message import EmailMessage
from pathlib import Path

from crawler.contract import Exclusion, Outcome, SavedFile, SavedJob
from crawler.outcomes import Failure
from crawler.workers import Workers
from tests.crawler.helpers import article, options, run
from tests.crawler.test_result_files import google


def web_archive():
    html = article('<img src="ض.png">', head='<link rel="stylesheet" href="cid:css-1@blink">')
    archive = EmailMessage()
    at = ["Content-Location: https://shifa.example/a/page"]
    archive.set_content(html, subtype="html", cte="quoted-printable", headers=at)
    archive.add_related("h1{color:teal}", subtype="css", cid="<css-1@blink>")
    at = ["Content-Location: https://shifa.example/a/%D8%B6.png"]
    archive.add_related(b"pixel", "image", "png", headers=at)
    return archive.as_bytes()


def miyar(*arguments):
    command = [sys.executable, Path(__file__).parents[2] / "manage.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_saved_files_of_every_kind_end_in_an_outcome(tmp_path):
    contents = [web_archive(), article().encode("utf-16"), b"%PDF-1.7", b"", b"x" * 60_000]
    for key, content in enumerate(contents):
        (tmp_path / str(key)).write_bytes(content)
    files = [SavedFile(key, str(tmp_path / str(key))) for key in range(6)]
    files.append(SavedFile(6, files[1].path, "https://m.youtube.com/watch"))

    results = sorted(run(SavedJob(files, options(max_bytes=50_000))), key=lambda event: event.key)

    archive, wide = results[0].snapshot, results[1].snapshot
    assert (archive.original, archive.text) == (contents[0], wide.text)
    assert "h1{color:teal}" in archive.view and base64.b64encode(b"pixel").decode() in archive.view
    assert results[0].final_url == "https://shifa.example/a/page"
    assert [result.outcome for result in results[2:6]] == [
        Outcome.NOT_HTML,
        Outcome.UNREADABLE,
        Outcome.TOO_LARGE,
        Outcome.UNREADABLE,
    ]
    assert results[6].exclusion is Exclusion.VIDEO


def work(kind):
    while kind == "endless":
        pass
    if kind == "fatal":
        os._exit(1)
    return 1 / len(kind)


def test_a_page_that_hangs_or_kills_its_worker_fails_alone():
    async def try_all(workers):
        runs = (workers.run(work, kind) for kind in ("endless", "ab", "fatal", "", "abcd"))
        return [*await asyncio.gather(*runs, return_exceptions=True), await workers.run(work, "a")]

    with Workers(2, seconds=0.2) as workers:
        results = asyncio.run(try_all(workers))

    plain = [one.outcome if isinstance(one, Failure) else one for one in results]
    assert plain == ["unreadable", 0.5, "unreadable", "unreadable", 0.25, 1]


def test_extract_prints_each_page_and_names_a_missing_file(tmp_path):
    (tmp_path / "a.html").write_text(article("<p>بقلم هدى سالم | آذار 2023</p>"), "utf-8")

    done = miyar("extract", tmp_path / "a.html", tmp_path / "b.html", "--json")

    page = json.loads(done.stdout)[0]
    assert (page["title"], page["author"]) == ("ارتفاع ضغط الدم", "هدى سالم")
    assert (page["date"], page["language"], page["signals"]["author"]) == ("2023-03", "ar", True)
    assert done.returncode == 1 and "b.html: The file could not be opened" in done.stderr


def test_results_prints_a_page_and_refuses_another_file(tmp_path):
    (tmp_path / "a.html").write_text(google("https://a.example/"), "utf-8")
    (tmp_path / "b.html").write_text(article(), "utf-8")

    page = json.loads(miyar("results", tmp_path / "a.html", "--json").stdout)
    refused = miyar("results", tmp_path / "b.html")

    assert (page["engine"], page["status"]) == ("google", "ok")
    assert page["results"][0].items() >= {"rank": 1, "url": "https://a.example/"}.items()
    assert "https://a.example/" in miyar("results", tmp_path / "a.html").stdout
    assert refused.returncode == 1 and "not a result page" in refused.stderr
    assert "Traceback" not in refused.stderr
