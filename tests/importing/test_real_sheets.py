"""Sheets that a team laid out for its own eyes."""

import io

import openpyxl
import pytest

from annotator.services.importing.files import import_file
from annotator.tables.reader import read_table
from language.messages import Refused
from tests import factories
from tests.collection.helpers import import_rows
from tests.exporting import files
from tests.importing.test_reviews import GIVEN, HIGH, LOW, RUBRIC, TEXTS, by_review, stored
from tests.tables.test_reader import workbook

KEYS = [item.key for item in RUBRIC.items]
MERGED = [None] * (len(KEYS) - 1)
HEADERS = {
    "names above": ([None, None, "Huda", *MERGED, "Omar", *MERGED], ["id", "text", *KEYS, *KEYS]),
    "items below": (["id", "text", "Huda", *MERGED, "Omar", *MERGED], [None, None, *KEYS, *KEYS]),
    "names below": (
        ["id", "text", *(cell for key in KEYS for cell in (key, None))],
        [None, None, *["Huda", "Omar"] * len(KEYS)],
    ),
}


def imported(study, file):
    return import_file(by=factories.lead_of(study), study=study, file=file)


@pytest.mark.parametrize("layout", HEADERS)
def test_a_header_of_two_rows_and_a_row_of_totals_are_read_as_meant(study, layout):
    cells = [review[key] for review in (LOW, HIGH) for key in KEYS]
    if layout == "names below":
        cells = [review[key] for key in KEYS for review in (LOW, HIGH)]
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [*HEADERS[layout], [12.0, "نص", *cells], ["المجموع:", None, *[7.5] * len(cells)]]:
        book.active.append(row)
    book.save(file)

    notes = list(map(str, imported(study, file).notes))

    assert stored(study) == {("12", "Huda"): LOW, ("12", "Omar"): HIGH}
    assert "Rows 1 and 2 were read together as the header." in notes
    assert "Row 4 holds totals and was skipped." in notes


def test_headings_of_groups_give_way_to_the_items_below_them():
    table = read_table(io.BytesIO(b"id,Source,,Content\n,author,date,aims\n1,0,1,5\n"))
    assert table.columns == ["id", "author", "date", "aims"]


@pytest.mark.parametrize(
    ("last", "rows"), [("Total,,15", 1), ("total,1,", 2), ("total,1,a text", 2), ("Max,1,0", 2)]
)
def test_a_row_that_only_resembles_totals_is_kept(last, rows):
    assert len(read_table(io.BytesIO(f"id,a,b\nx,1,1\n{last}\n".encode())).rows) == rows


@pytest.mark.parametrize("row", [{"text": "نص"}, {"url": "https://a.example/"}])
def test_a_list_that_repeats_a_page_brings_it_once_and_says_so(study, row):
    found = import_rows(study, [row, row, row])

    assert found.added == 1
    assert "Rows that repeat an earlier row's page added nothing: 2." in map(str, found.notes)


def test_ids_that_only_number_the_reviews_do_not_split_a_text_into_pages(study):
    rows = [row | {"id": number} for number, row in enumerate(by_review())]
    found = import_rows(study, rows)
    assert (found.added, found.reviews) == (len(TEXTS), len(GIVEN))


def test_an_id_that_excel_rounded_is_refused(study):
    with pytest.raises(Refused, match="Row 2, column “id”: a spreadsheet has rounded this id"):
        import_rows(study, [{"id": "1.23457E+18", "text": "نص"}])


def test_a_long_id_that_a_workbook_holds_as_a_number_is_refused_too(study, lead):
    file = io.BytesIO(workbook(posts=[["id", "text"], [1.23456789012345e18, "نص"]]))

    with pytest.raises(Refused, match="has rounded this id"):
        import_file(by=lead, study=study, file=file)


def test_a_review_with_a_blank_item_is_refused_with_both_ways_out(study):
    with pytest.raises(Refused, match=r"Row 2, column “currency” is blank.* Fill it in, or empty"):
        import_rows(study, by_review({("a", "Huda"): LOW | {"currency": ""}}))


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_a_studys_own_export_adds_no_page_to_it(study, format):
    import_rows(study, [{"id": "", "text": "بلا معرف"}, {"id": 1, "text": "الأول"}])
    again = import_rows(study, [{"id": 1, "text": "الثاني"}])
    assert any("but another text" in str(note) for note in again.notes)

    found = imported(study, files.table(study, "pages", format))

    assert (found.added, found.known) == (0, 3)


def test_names_and_addresses_in_headings_are_matched_to_their_accounts(study):
    huda = factories.make_user("Dr. Huda Al-Harbi", study=study)
    omar = factories.make_user("Omar Ali", study=study)
    sara = factories.make_user("Sara", study=study)
    row = {"id": "a", "text": "نص"}
    for heading in (f"{huda.name}: %s", "%s_Omar_Ali", f"%s ({sara.email})"):
        row |= {heading % key: answer for key, answer in LOW.items()}

    import_rows(study, [row])

    assert {one.reviewer for one in study.rounds.get().assignments.all()} == {huda, omar, sara}


def test_a_wrong_answer_in_arabic_is_offered_the_arabic_ones(study):
    with pytest.raises(Refused, match=RUBRIC.items[0].options[0].label["ar"]):
        import_rows(study, by_review({("a", "Huda"): LOW | {KEYS[0]: "ربما"}}))
