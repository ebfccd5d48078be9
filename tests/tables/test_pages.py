import io

import pytest

from annotator.domain.presets import built_in
from annotator.domain.rubric import Condition
from annotator.tables.pages import read_pages
from annotator.tables.reader import read_table
from language.messages import Refused
from tests.domain.builders import answers_summing_to, item, rubric

OURS = rubric(item("a"), item("b", points=(1, 2, 3), shown_if=Condition("a", ["1"])))


def pages(text, **options):
    return read_pages(read_table(io.BytesIO(text.encode())), **options)


@pytest.mark.parametrize(
    "cell", ["3", " 3.0", "3,00", "٣", "٣٫٠", "\u200f۳", "03", "3E+00", "３", "ANSWER 3"]
)
def test_an_answer_however_it_is_spelled(cell):
    assert pages(f"id;text;a;b\n1;t;نعم;{cell}", rubric=OURS)[0].answers == {"a": "1", "b": "3"}


def test_columns_and_answers_by_their_arabic_labels():
    quality, answers = built_in("quality-15"), answers_summing_to(25)
    header = ["المعرّف", "النص", *(each.label["ar"] for each in quality.items)]
    row = ["١٢", "نص", *(each.label_for(answers[each.key])["ar"] for each in quality.items)]

    (page,) = pages("\n".join(["\t".join(header), "\t".join(row)]), rubric=quality)

    assert (page.id, page.answers) == ("12", answers)


def test_an_address_loses_its_direction_marks_and_stands_in_for_the_id():
    (page,) = pages("URL\n\u202ahttps://example.org/ضغط\u202c ", needs_text=False)

    assert page.id == page.url == "https://example.org/ضغط"


def test_ids_that_differ_stay_different():
    assert [page.id for page in pages("id,text\n007,a\n7,b\n7.10,c")] == ["007", "7", "7.10"]


def test_a_row_has_every_answer_or_none_and_a_hidden_item_is_not_applicable():
    found = pages("id,text,a,b\n1,t,,\n2,t,0,\n3,t,0,n/a", rubric=OURS)

    assert [page.answers for page in found] == [{}, *[{"a": "0", "b": "na"}] * 2]


def test_labels_and_reviewers_keep_one_spelling():
    found = pages("id,text,rater,y\n1,t,Huda,High\n1,t,Omar,low\n2,u,huda. ,HIGH", label_column="Y")

    assert [(page.reviewer, page.label) for page in found][::2] == [("Huda", "High")] * 2


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("id,body\n1,t", "no column “text”. Its columns are: id, body"),
        ("id,text\n1, ", "Row 2, column “text” is blank"),
        ("id,text\n1,t\n\n١,u", "Rows 2 and 4 have the same id"),
        ("id,text,rater\n1,t,x\n1,u,y", "differ in column “text”"),
        ("id,text,a\n1,t,1", "no column for these items of the rubric ours: b"),
        ("id,text,a,b\n1,t,1,", "Row 2, column “b” is blank"),
        ("id,text,a,b\n1,t,n/a,1", "“n/a” is not an answer"),
        ("id,text,a,b\n1,t,0,2", "column “b”: this item does not apply"),
    ],
)
def test_an_ambiguous_row_is_refused_by_row_and_column(text, said):
    with pytest.raises(Refused, match=said):
        pages(text, rubric=OURS)


def test_a_label_that_may_mean_no_label_is_pointed_out():
    table = read_table(io.BytesIO(b"text,label\na,1\nb,NA\nc,na"))

    assert [page.label for page in read_pages(table, label_column="label")] == ["1", "NA", "NA"]
    assert ["“NA” was taken as a class" in str(note) for note in table.notes] == [True]
