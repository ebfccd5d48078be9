"""Invented pages, laid out as common publishing systems lay them out."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.contract import Exclusion, Outcome, Policy, Reference, Signals
from crawler.outcomes import Failure
from language.messages import Refused
from tests.crawler.helpers import PROSE, article, reading

MENU = "".join(f'<li><a href="/{n}">قسم الأمراض {n}</a></li>' for n in range(9))
WORDPRESS = f"""<!DOCTYPE html><html dir="rtl" lang="ar"><head>
<title>كل ما تريد معرفته عن الضغط &#8211; شفاء</title><link rel="canonical" href="/pressure/">
<meta property="article:published_time" content="2022-05-01T08:00:00+00:00"></head>
<body class="single has-sidebar"><header><h1 class="site-title"><a href="/">شفاء</a></h1>
<nav><ul>{MENU}</ul></nav><form role="search"><input name="s"></form></header>
<div class="content-sidebar-wrap"><main><article class="post author-huda tag-comments">
<header><h1 class="entry-title">ارتفاع الضغط: الأسباب والعلاج</h1><div class="entry-meta">
<span class="byline">بواسطة <span class="author"><a href="/author/huda/">هدى سالم</a></span></span>
<time class="updated" datetime="2023-01-09T10:00:00+03:00">يناير 9, 2023</time></div></header>
<div class="entry-content">{PROSE}<ins class="adsbygoogle"></ins><h2>الأعراض 🩺</h2>
<ul><li>صداع في <b>مؤخرة</b> الرأس<ul><li>يشتد صباحاً</li></ul></li><li>دوار\0 وطنين</li></ul>
<blockquote><p>درهم وقاية خير من قنطار علاج</p></blockquote>
<figure class="wp-block-table"><table><tr><th>الفئة</th><th>الانقباضي</th></tr>
<tr><td>طبيعي</td><td>أقل من 120</td></tr></table></figure><p>سطر أول<br>سطر ثان</p>
<h2>المصادر والمراجع</h2><ol><li><a href="https://who.example/bp">Hypertension facts</a></li>
<li><a href="/guide">دليل الضغط</a></li><li>Roe A. Salt. 2019.</li></ol></div></article>
<div id="comments"><ol class="comment-list"><li><p>شكراً على هذا المقال الرائع جداً</p></li></ol>
<form><textarea></textarea></form></div></main><aside><ul>{MENU}</ul></aside></div>
<footer><a href="/p">سياسة الخصوصية</a><a href="/contact-us/"><img alt=""></a>
<a href="https://other.example/ads">أعلن معنا</a><img src="/HONcode.png"></footer></body></html>"""
DRUPAL = f"""<html lang="ar"><head><title>الربو | وزارة الصحة</title></head><body>
<div id="header"><h1><img src="logo.png" alt="وزارة الصحة"></h1><ul class="menu">{MENU}</ul></div>
<div class="region-content"><h2 class="page-title"><span>الربو</span></h2>
<div class="node__submitted">قدمه <span>admin</span> في <span>أحد, 03/15/2020 - 10:12</span></div>
<div class="field field--name-body">{PROSE}<p><strong>المصدر:</strong> منظمة الصحة العالمية</p>
</div></div></body></html>"""
WHOLE_PAGE_FORM = f"""<html><head><title>الأمراض المزمنة - السكري</title></head><body>
<form id="aspnetForm"><ul>{MENU}</ul><div id="s4-workspace"><h1>السكري</h1>
<div class="ms-rtestate-field">{PROSE}<div><b>الوقاية:</b></div><ul><li>المشي كل يوم</li></ul></div>
</div></form></body></html>"""


def test_a_wordpress_article_keeps_its_structure_and_loses_its_surroundings():
    page = reading(WORDPRESS).snapshot

    blocks = [(block.kind, page.text[block.start : block.end]) for block in page.blocks]
    assert blocks[blocks.index(("heading", "الأعراض 🩺")) + 1 :] == [
        ("item", "صداع في مؤخرة الرأس"),
        ("item", "يشتد صباحاً"),
        ("item", "دوار وطنين"),
        ("quote", "درهم وقاية خير من قنطار علاج"),
        ("row", "الفئة | الانقباضي"),
        ("row", "طبيعي | أقل من 120"),
        ("paragraph", "سطر أول"),
        ("paragraph", "سطر ثان"),
        ("heading", "المصادر والمراجع"),
        ("item", "Hypertension facts"),
        ("item", "دليل الضغط"),
        ("item", "Roe A. Salt. 2019."),
    ]
    assert "قسم الأمراض" not in page.text and "شكراً" not in page.text


def test_a_wordpress_article_gives_its_fields():
    page = reading(WORDPRESS).snapshot

    assert (page.title, page.author) == ("ارتفاع الضغط: الأسباب والعلاج", "هدى سالم")
    assert (page.published, page.updated, page.language) == ("2022-05-01", "2023-01-09", "ar")
    assert page.canonical_url == "https://shifa.example/pressure/"
    assert page.references == [
        Reference("Hypertension facts", "https://who.example/bp"),
        Reference("دليل الضغط", "https://shifa.example/guide"),
        Reference("Roe A. Salt. 2019."),
    ]
    assert [(link.kind, link.url) for link in page.policy_links] == [
        (Policy.PRIVACY, "https://shifa.example/p"),
        (Policy.CONTACT, "https://shifa.example/contact-us/"),
    ]
    shown = set(Signals.__struct_fields__) - {"medical_reviewer"}
    assert page.signals == Signals(**dict.fromkeys(shown, True))


def test_a_bare_article_has_no_signals_whatever_its_classes_resemble():
    html = article(
        '<div class="head-shadow loading upload-date"></div><a href="/x">contact lenses</a>'
    )

    assert reading(html).snapshot.signals == Signals()


def test_a_drupal_page_gives_its_fields():
    page = reading(DRUPAL).snapshot

    assert (page.title, page.author, page.published) == ("الربو", "", "2020-03-15")
    assert page.references == [Reference("منظمة الصحة العالمية")]


def test_a_page_that_is_one_big_form_keeps_its_text():
    page = reading(WHOLE_PAGE_FORM).snapshot

    assert page.title == "السكري"
    assert "يبدأ العلاج" in page.text and "المشي كل يوم" in page.text
    assert "قسم الأمراض" not in page.text


def test_sources_outside_the_article_are_put_back_in_the_text():
    sources = (
        '<div class="box"><h4>المراجع</h4></div><ul><li><a href="http://a.example">Salt</a></ul>'
    )

    page = reading(article(prose=PROSE * 2, after=f"<div>{sources}</div>")).snapshot

    assert page.text.endswith("\nالمراجع\nSalt")


def test_a_list_of_foods_is_not_a_list_of_sources():
    foods = (
        "<h2>مصادر الحديد</h2><ul><li>العدس</li></ul><h2>المصادر الغذائية</h2><ul><li>اللحم</ul>"
    )

    assert reading(article(prose=PROSE + foods)).snapshot.references == []


def test_a_list_of_linked_symptoms_is_kept():
    names = ["الصداع", "الدوار", "الغثيان", "الرعاف", "الأرق", "الخفقان"]
    items = "".join(f'<li><a href="/{n}">{name}</a></li>' for n, name in enumerate(names))
    html = article(
        prose=f"{PROSE}<p>ومن أهم الأعراض:</p><ul>{items}</ul>{PROSE.replace('ي', 'يـ')}"
    )

    assert "\n".join(names) in reading(html).snapshot.text


def test_text_after_a_stray_end_tag_is_read():
    assert "يبدأ العلاج" in reading(f"<html><body><p>مقدمة</p></body></html>{PROSE}").snapshot.text


def test_a_page_that_leaves_out_its_optional_tags_reads_and_looks_the_same():
    content = f"<header>شفاء</header><article><h1>الضغط</h1>{PROSE}</article>خاتمة<p>حقوق</p>"

    whole = reading(f"<html><head><title>الضغط</title></head><body>{content}</body></html>")
    short = reading(f"<title>الضغط</title>{content}")

    assert short == whole and "يبدأ العلاج" in short.view.html


def typed(kind):
    return f'<script type="application/ld+json">{{"@type": {kind}}}</script>'


@pytest.mark.parametrize(
    ("parts", "path", "reason"),
    [
        ({}, "/health/newsletter-tips", None),
        (
            {"prose": "<p>High blood pressure often has no symptoms at all.</p>" * 3},
            "/",
            "language",
        ),
        (
            {"prose": "<p>فشار خون بالا اغلب هیچ نشانه‌ای ندارد و باید پیگیری شود.</p>"},
            "/",
            "language",
        ),
        ({"prose": "<p>الضغط العالي ده مش بيبان وعشان كده لازم تقيسه كل شوية.</p>"}, "/", None),
        ({"head": '<meta name="citation_journal_title" content="مجلة">'}, "/", "scientific"),
        ({"head": '<meta property="og:type" content="book">'}, "/", "book"),
        ({"head": '<meta property="og:type" content="video.other">'}, "/", "video"),
        (
            {"head": typed('"VideoObject"'), "prose": PROSE * 2 + PROSE.replace("ا", "آ") * 2},
            "/",
            None,
        ),
        ({"head": '<meta name="generator" content="vBulletin 4">'}, "/", "forum"),
        ({}, "/vb/showthread.php?t=1", "forum"),
        ({"head": '<meta property="og:site_name" content="صحيفة الغد">'}, "/", "news"),
        ({"head": typed('"NewsArticle"')}, "/", "news"),
        ({"head": typed('["NewsArticle", "MedicalWebPage"]')}, "/", None),
        ({}, "/%D8%A3%D8%AE%D8%A8%D8%A7%D8%B1/1", "news"),
    ],
)
def test_proposed_exclusions(parts, path, reason):
    found = reading(article(**parts), f"https://shifa.example{path}").exclusion

    assert found == (reason and Exclusion(reason))


def test_a_page_that_says_it_is_missing_is_not_found():
    html = article(title="الصفحة غير موجودة", prose="<p>عد إلى الرئيسية.</p>")

    assert reading(html).failure.outcome is Outcome.NOT_FOUND


def test_a_page_of_endless_tags_is_refused():
    with pytest.raises(Failure, match="tags"):
        reading("<b>" * 300_000)


def test_a_page_nested_past_the_parsers_limit_is_refused_rather_than_cut():
    with pytest.raises(Refused, match="nested"):
        reading("<div>" * 3000 + PROSE)


SCRAPS = ["<h1>", "</h1>", "<p>", "<li>", "<a href='//['>", "<table><tr><td>", "<title>", "&#1;"]
SCRAPS += ["بقلم ", "المراجع", "آخر تحديث ", "1 مايو 2020", "<time>", "<base href='x:'>", "<svg>"]
SCRAPS += ["<style>@import", "<img src=' '>", "<iframe src='//['>", "<frameset>", "بواسطة", "\0"]
SCRAPS += ["<aside><div>", "</aside>", "</ul>", "<template>", "</template>", "<body dir=rtl>"]
SCRAPS += ["<noscript>", "<embed>", "<miyar-end>", "<meta miyar-of>"]


@given(st.lists(st.sampled_from(SCRAPS) | st.text(max_size=8), max_size=25).map("".join))
def test_any_markup_gives_blocks_that_tile_the_text(html):
    try:
        page = reading(html).snapshot
    except Failure as failure:
        assert failure.outcome is Outcome.NOT_HTML
        return
    if page:
        lines = [page.text[block.start : block.end] for block in page.blocks]
        assert lines == page.text.split("\n") and all(lines)
        assert "\0" not in page.text
