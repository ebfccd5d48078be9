import io

import pytest
from django.core.exceptions import PermissionDenied
from hypothesis import given
from hypothesis import strategies as st

from annotator.services.collection import addresses
from language.messages import Refused

URLS = ["https://shifa.example/%D8%B6%D8%BA%D8%B7", "https://qalb.example/a,b?c=1"]


@pytest.mark.parametrize(
    "typed",
    [
        "https://shifa.example/ضغط\r\n\r\nhttps://qalb.example/a,b?c=1\r\n",
        "\ufeffURL\n\u200fshifa.example/ضغط\u200e \n <https://qalb.example/a,b?c=1>",
        "١. https://shifa.example/ضغط\n- https://qalb.example/a,b?c=1#top",
        '# found today\n"https://shifa.example/ضغط", "https://qalb.example/a,b?c=1";',
        "https://shifa.example/ضغط\thttps://qalb.example/a,b?c=1",
    ],
)
def test_a_list_reads_the_same_however_it_is_typed(typed):
    assert addresses.read_list(typed) == URLS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_reads_the_same_however_it_is_saved(encoding):
    data = "https://shifa.example/ضغط\nhttps://qalb.example/a,b?c=1".encode(encoding)
    assert addresses.read_list(addresses.text_of(io.BytesIO(data))) == URLS


def test_an_address_inside_another_is_not_split_off():
    archived = "https://archive.example/2020/https://shifa.example/?next=https://qalb.example/"
    assert addresses.read_list(archived) == [archived]


@given(st.text(alphabet='htps:/.aض ,;#-1\n\0"[]@%'))
def test_any_text_gives_web_addresses_or_a_refusal(text):
    try:
        urls = addresses.read_list(text)
    except Refused as refusal:
        assert str(refusal)
    else:
        assert urls and all(url.startswith(("http://", "https://")) for url in urls)


@pytest.mark.parametrize("bad", ["javascript:alert(1)", "https://a.example/ a title", "words"])
def test_one_bad_line_adds_nothing_and_is_named(study, lead, bad):
    with pytest.raises(Refused, match="Line 3"):
        addresses.add_addresses(by=lead, study=study, text=f"https://a.example/\n\n{bad}")
    assert not study.pages.exists() and not study.jobs.exists()


def test_spellings_of_one_address_are_one_page_and_a_repeat_adds_nothing(study, lead):
    text = "http://www.a.example/p/?utm_source=x\nhttps://a.example/p\nhttps://a.example/q"

    assert addresses.add_addresses(by=lead, study=study, text=text) == (2, 1)
    assert addresses.add_addresses(by=lead, study=study, text=text) == (0, 3)
    assert study.jobs.get().pages.count() == 2


def test_a_list_past_the_limit_is_refused():
    with pytest.raises(Refused, match="50,000"):
        addresses.read_list("a.example\n" * 50_001)


def test_a_reviewer_cannot_add_pages(study, reviewers):
    with pytest.raises(PermissionDenied):
        addresses.add_addresses(by=reviewers[0], study=study, text="https://a.example/")
