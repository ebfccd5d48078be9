import random

from language.near_duplicates import groups, signature


def text(seed, words=300):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("ابتجدرسعفقلمنهو", k=4)) for _ in range(words))


def test_a_copy_with_its_own_opening_and_ending_joins_the_original():
    copy = f"{text(2, 20)} {text(1)} {text(3, 20)}"

    assert groups([signature(one) for one in (text(0), text(1), text(4), copy)]) == [0, 1, 2, 1]


def test_texts_that_share_only_a_template_stay_apart():
    signatures = [signature(f"{text(0, 100)} {text(seed, 200)}") for seed in range(1, 30)]

    assert groups(signatures) == list(range(29))


def test_spelling_and_punctuation_make_no_difference():
    assert signature("أَعراضُ السكّري: عطشٌ، وتعب ٣ أيام") == signature("اعراض السكري عطش وتعب 3 ايام")


def test_empty_texts_are_not_copies_of_each_other():
    signatures = [signature(one) for one in ("", "ضغط", "...", "ضغط", "سكر")]

    assert groups(signatures) == [0, 1, 2, 1, 4]
    assert groups([]) == []


def test_a_stored_signature_stays_valid():
    assert signature("ارتفاع ضغط الدم عند كبار السن")[:8].hex() == "dbe6b19df38c9921"


def test_50_000_texts_with_one_huge_group_are_grouped():
    chance, copied = random.Random(0), signature(text(0))
    copies = [chance.randbytes(40) + copied[40:] for _ in range(25_000)]
    others = [chance.randbytes(512) for _ in range(25_000)]

    assert groups(copies + others) == [0] * 25_000 + list(range(25_000, 50_000))
