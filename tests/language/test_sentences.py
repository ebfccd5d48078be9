import pytest
from hypothesis import given
from hypothesis import strategies as st

from language.sentences import sentence_spans, sentences


@pytest.mark.parametrize(
    "expected",
    [
        ["قال د. أحمد إن الملح، وإن قل، يرفع الضغط.", "هل هذا صحيح؟", "نعم!"],
        ["راجعه أ.د. سامي ود. ليلى.", "الجرعة ٢.٥ ملغ."],
        ["تناول فيتامين د.", "ثم نم مبكرا."],
        ["نشر سنة 1445 هـ.", "ثم عدل."],
        ["Dr. J. Smith of the U.S. FDA gave 2.5 mg, e.g. at night.", "It worked."],
        ["See who.int or Fig. 2 in Lee et al. 2020.", "The answer is no.", "Ask again."],
        ["Take vitamin D.", "“Is it safe?” she asked.", "“Yes.”", "So wait...", "Then go."],
        ["1. Rest well.", "2. Drink water."],
        ["It hurts 😀😀.", "It was 140.", "Call now."],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(expected):
    assert sentences(" ".join(expected)) == expected


def test_arabic_sentences_that_run_together_come_apart():
    assert sentences("ارتفع الضغط.وقال د.سامي إنه خطر.") == ["ارتفع الضغط.", "وقال د.سامي إنه خطر."]


def test_a_line_ends_a_sentence_and_offsets_count_code_points():
    assert sentence_spans("😀 عنوان\r\n\r\n  نص قصير. ") == [(0, 7), (13, 21)]


@given(st.text('ab دA.?!؟ \n\r1"…😀\u200f\u064e') | st.text())
def test_spans_are_in_order_and_lose_only_white_space(text):
    spans = sentence_spans(text)

    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)
    assert all(piece and piece == piece.strip() for piece in sentences(text))
    assert "".join("".join(sentences(text)).split()) == "".join(text.split())
