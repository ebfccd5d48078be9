"""Pages read as browsers read them, where libxml2 alone would build another tree."""

import pytest

from crawler.contract import Outcome
from tests.crawler.helpers import PROSE, article, reading


@pytest.mark.parametrize(
    ("short", "whole"),
    [
        ('<embed src="a.swf">', '<embed src="a.swf"/>'),
        ("<p>كلمة" + "<wbr>" * 2500 + "</p>", "<p>كلمة" + "<wbr/>" * 2500 + "</p>"),
        ("<p>سؤال<section><p>جواب</section>", "<p>سؤال</p><section><p>جواب</p></section>"),
        (
            "<aside><div><b>جانب</aside>أول<nav><div>قائمة</nav>ثان",
            "<aside><div><b>جانب</b></div></aside>أول<nav><div>قائمة</div></nav>ثان",
        ),
        ("<template><tr><td>قالب</template>", ""),
        ("<template><p>بقلم: د. زيد عمر<p>آخر تحديث: 1 يناير 2020</template>", ""),
        ("<noscript><p>بقلم: د. زيد عمر</p></noscript>", ""),
    ],
    ids=["embed", "wbr", "paragraph", "open div", "open cell", "template", "noscript"],
)
def test_implied_end_tags_and_unseen_content_change_nothing(short, whole):
    assert reading(article(short)) == reading(article(whole))


@pytest.mark.parametrize(
    "opening",
    [
        '<script></script><html dir="rtl"><body class="post">',
        '<html dir="rtl"><head><div id="widget"></div></head><body class="post">',
        '<html><body><p>رأس</p></body></html><html dir="rtl"><body class="post" {{x}}>',
        '<!--[if IE]><html dir="ltr"><![endif]--><html dir="rtl"><body onload="a>b" class="post">',
        '<html dir="rtl"><body class="post"><html dir="ltr"><body class="other">',
    ],
)
def test_a_late_or_second_html_or_body_tag_still_gives_its_attributes(opening):
    view = reading(opening + PROSE).view.html

    assert '<html dir="rtl">' in view and '<body class="post">' in view


def test_an_article_in_noscript_is_read_and_shown_once():
    fallback = f"<noscript>{PROSE}</noscript>"

    for body in (f'<div id="app"></div>{fallback}', f'<div id="app">{PROSE}</div>{fallback}'):
        page = reading(f"<body>{body}")
        assert page.snapshot.text.count("يبدأ العلاج") == page.view.html.count("يبدأ العلاج") == 1


def test_a_notice_in_noscript_is_not_the_text():
    notice = "We're sorry but this site doesn't work properly without JavaScript enabled."

    page = reading(f'<body><noscript><strong>{notice}</strong></noscript><div id="app"></div>')

    assert page.failure.outcome == Outcome.NO_TEXT


def test_the_view_keeps_an_old_pages_doctype_and_text_colour():
    doctype = '<!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 4.0 Transitional//EN">'
    body = '<body bgcolor="black" text="white">'

    view = reading(f'<?xml version="1.0"?>\n<!-- نسخة -->{doctype}{body}{PROSE}').view.html

    assert view.startswith(doctype) and body in view


def test_what_a_browser_hides_stays_hidden_in_the_view():
    hidden = '<dialog>حوار</dialog><amp-sidebar layout="nodisplay">قائمة</amp-sidebar>'

    view = reading(article(after=f'{hidden}<app-box class="closed">نافذة</app-box>')).view.html

    assert "حوار" not in view and "قائمة" not in view
    assert '<span class="closed">نافذة</span>' in view
