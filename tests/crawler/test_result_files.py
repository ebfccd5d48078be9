import base64
import io
import json
import quopri
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.contract import MAX_RESULT_FILE, MAX_RESULT_FILES, read_result_files

TERM = "ارتفاع ضغط الدم"


def read(data, name="page.html"):
    data = data.encode() if isinstance(data, str) else data
    return list(read_result_files(name, io.BytesIO(data)))


def page_of(data):
    [file] = read(data)
    assert file.problem is None
    return file.page


def google(*links, extra=""):
    results = "".join(f'<div><a href="{link}"><h3>عنوان</h3></a></div>' for link in links)
    return (
        f'<html lang="ar"><title>{TERM} - بحث Google</title><textarea name="q">{TERM}</textarea>'
        f'<div id="rcnt"><div id="search"><div id="rso">{results}</div></div>{extra}</div>'
    )


def bing(*links, extra=""):
    results = "".join(f'<li class="b_algo"><h2><a href="{url}">عنوان</a></h2>' for url in links)
    return f'<input name="q" value="{TERM}">{extra}<ol id="b_results">{results}</ol>'


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def test_every_shared_result_file_gives_its_expected_results(shared):
    folder = shared / "data" / "result-pages"
    expectations = json.loads((folder / "expected.json").read_text())
    assert len(expectations) == 15
    for name, expected in expectations.items():
        page = page_of((folder / name).read_bytes())

        assert (page.engine, page.format) == (expected["engine"], expected["format"]), name
        assert page.query == (expected["query"] or ""), name
        if isinstance(expected["results"], str):
            assert (page.status, page.results) == (expected["results"], []), name
            continue
        assert (page.status, page.first_rank) == ("ok", 1), name
        assert [hit.url for hit in page.results] == expected["results"], name
        if "titles" in expected:
            assert [hit.title for hit in page.results] == expected["titles"], name


def test_a_link_that_cannot_be_resolved_keeps_its_rank():
    page = page_of(google("/url?q=https://a.example/%25D8%25B6&sa=U", "/goto?url=CAES", "http://b"))

    assert [(hit.rank, hit.url, hit.resolved) for hit in page.results] == [
        (1, "https://a.example/%D8%B6", True),
        (2, "https://www.google.com/goto?url=CAES", False),
        (3, "http://b", True),
    ]


def test_bing_links_are_decoded_and_a_damaged_one_is_marked():
    coded = base64.urlsafe_b64encode("https://a.example/ضغط?x".encode()).decode().rstrip("=")
    page = page_of(bing(f"https://www.bing.com/ck/a?u=a1{coded}", "/ck/a?u=a1%FF"))

    assert page.results[0].url == "https://a.example/ضغط?x"
    assert not page.results[1].resolved


def test_adverts_and_question_boxes_are_not_results():
    extra = (
        '<div id="bottomads"><a href="https://ad.example/"><h3>إعلان</h3></a></div>'
        '<div class="x related-question-pair"><a href="https://q.example/"><h3>س</h3></a></div>'
        '<a href="https://www.google.com.sa/aclk?x=1"><h3>إعلان</h3></a>'
    )

    page = page_of(google("https://a.example/", extra=extra))

    assert [hit.url for hit in page.results] == ["https://a.example/"]


@pytest.mark.parametrize(
    ("html", "first"),
    [
        (google("http://a.b", extra='<table><tr><td><a href="?start=10">٢</a><td>٣</table>'), 21),
        (google("http://a.b", extra='<a href="?start=20">‹</a><a href="?start=40">›</a>'), 31),
        (
            "<!-- saved from url=(0040)https://google.com/search?start=50 -->" + google("http://a"),
            51,
        ),
        (bing("http://a.b", extra='<span class="sb_count">١٥-٢٤ من ٩٠٠ نتيجة</span>'), 15),
        (bing("http://a.b", extra='<a class="sb_pagS">4</a>'), 31),
        (google("http://a.b"), None),
    ],
)
def test_ranks_start_where_the_page_says(html, first):
    page = page_of(html)

    assert (page.first_rank, page.results[0].rank) == (first, first or 1)


def test_a_web_archive_gives_the_same_results_and_its_rank():
    archive = (
        b'From: <Saved by Blink>\r\nContent-Type: multipart/related;\r\n\tboundary="b"\r\n\r\n'
        b"--b\r\nContent-Type: text/html\r\nContent-Transfer-Encoding: quoted-printable\r\n"
        b"Content-Location: https://www.bing.com/search?first=11\r\n\r\n"
        + quopri.encodestring(bing("https://a.example/?a=1").encode())
        + b"\r\n--b--\r\n"
    )

    page = page_of(archive)

    assert (page.query, page.first_rank) == (TERM, 11)
    assert page.results[0].url == "https://a.example/?a=1"


def test_a_changed_layout_is_a_problem_rather_than_no_results():
    [file] = read(google(extra="").replace('"rso">', '"rso"><a href="http://a.b"><h5>x</h5></a>'))

    assert "No results could be read" in str(file.problem)


def test_a_zip_reports_each_file_and_skips_what_browsers_save_beside_a_page():
    files = read(
        zipped(
            {
                "ضغط.html": google("https://a.example/"),
                "ضغط_files/frame.html": "<p>frame",
                "__MACOSX/._b.html": "x",
                "notes.html": "<p>My notes",
                "huge.html": " " * (MAX_RESULT_FILE + 1),
                "inner.zip": zipped({"a.html": "x"}),
            }
        ),
        "all.zip",
    )

    assert (files[0].name, files[0].page.status) == ("all.zip/ضغط.html", "ok")
    assert [str(file.problem) for file in files[1:]] == [
        "This is not a result page of Google or Bing, nor a provider's JSON reply.",
        "A result file may have 20 MB at most.",
        "This is a zip file inside a zip file. Upload it by itself.",
    ]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "empty"),
        (b"PK\x03\x04 cut short", "damaged"),
        (zipped({"a.png": "x"}), "holds no"),
        (zipped({f"{n}.html": "" for n in range(MAX_RESULT_FILES + 1)}), "at most"),
        ('{"error": "Invalid API key."}', "Invalid API key"),
        ('{"status_code": 40200, "status_message": "Payment Required."}', "Payment"),
        ('{"name": "something else"}', "not a provider's reply"),
        ("[" * 100_000, "not a reply"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_named_with_its_cause(data, words):
    [file] = read(data)

    assert file.page is None
    assert words in str(file.problem)


@given(st.binary(max_size=200) | st.text(max_size=60).map(lambda link: google(link, f"/{link}")))
def test_any_input_gives_a_page_or_a_problem(data):
    [file] = read(data)

    assert (file.page is None) != (file.problem is None)
