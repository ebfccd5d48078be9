import csv
import tarfile
from collections import Counter

from crawler.contract import Exclusion, Outcome, SavedFile, SavedJob
from language.near_duplicates import groups
from tests.crawler.helpers import options, run


def snapshots(paths):
    job = SavedJob([SavedFile(key, str(path)) for key, path in enumerate(paths)], options())
    return sorted(run(job), key=lambda event: event.key)


def test_the_arabic_pages_give_their_expected_fields(shared):
    folder = shared / "data" / "arabic-pages"
    rows = list(csv.DictReader((folder / "expected.csv").read_text("utf-8").splitlines()))

    results = snapshots([folder / row["file"] for row in rows])

    assert len(results) == 19
    for row, result in zip(rows, results, strict=True):
        page = result.snapshot
        text = " ".join(page.text.split())
        found = (page.title, page.author, page.published or page.updated, page.language)
        assert found == (row["title"], row["author"], row["date"], "ar"), row["file"]
        assert row["must_contain"] in text, row["file"]
        assert not row["must_not_contain"] or row["must_not_contain"] not in text, row["file"]
        assert row["file"].startswith("news") or result.exclusion is None, row["file"]
    assert groups([result.snapshot.signature for result in results[6:]]) == list(range(13))


def test_all_360_real_pages_go_through(shared, tmp_path):
    with tarfile.open(shared / "data" / "reliable-pages.tar.gz") as archive:
        for number, member in enumerate(one for one in archive if one.isfile()):
            (tmp_path / f"{number}.html").write_bytes(archive.extractfile(member).read())

    results = snapshots(sorted(tmp_path.iterdir()))

    outcomes = Counter(result.outcome for result in results)
    assert outcomes.total() == 360
    assert outcomes[Outcome.UNREADABLE] == 0
    assert outcomes[Outcome.OK] >= 345
    for result in filter(lambda result: result.snapshot, results):
        page = result.snapshot
        assert page.text == "\n".join(page.text[block.start : block.end] for block in page.blocks)
        assert "\0" not in page.text + page.view + page.title + page.author
        assert "<script" not in page.view.partition("</head>")[2].replace('"<script', "")
        assert not page.language or result.exclusion is Exclusion.LANGUAGE
