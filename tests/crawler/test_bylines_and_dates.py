"""Invented pages, laid out as common publishing systems lay them out."""

import json

import pytest

from tests.crawler.helpers import PROSE, article, reading


def json_ld(*things):
    return f'<script type="application/ld+json">{json.dumps({"@graph": things})}</script>'


def page(*arguments, **parts):
    return reading(article(*arguments, **parts)).snapshot


@pytest.mark.parametrize(
    ("byline", "author", "reviewer"),
    [
        ("<p>بقلم د. سلمى النجار</p>", "د. سلمى النجار", ""),
        ("<p>بِقَلَم: سُهى الحدّاد - أخصائية تغذية</p>", "سُهى الحدّاد", ""),
        ("<p>بقلم الدكتور عمر يوسف، استشاري أمراض القلب</p>", "الدكتور عمر يوسف", ""),
        (
            "<div><b>الكاتب:</b> <span>د.</span> <a href='/u/1'>عمر يوسف</a></div>",
            "د. عمر يوسف",
            "",
        ),
        ("<dl><dt>الكاتب</dt><dd>عمر يوسف</dd></dl>", "عمر يوسف", ""),
        ("<p>كتبت - هدى سالم:</p>", "هدى سالم", ""),
        ("<p>كتب عمر يوسف</p>", "عمر يوسف", ""),
        ("<p>نشر في 15 مارس 2023 بواسطة هدى سالم</p>", "هدى سالم", ""),
        ("<p>بواسطة هدى سالم مارس 15, 2023</p>", "هدى سالم", ""),
        ("<p>من قبل <a href='/u'>هدى سالم</a></p>", "هدى سالم", ""),
        ("<p>من إعداد فريق عيادة الشفاء</p>", "فريق عيادة الشفاء", ""),
        ("<p>إعداد: هدى سالم | مراجعة طبية: د. عمر يوسف</p>", "هدى سالم", "د. عمر يوسف"),
        ("<p>كتبته هدى سالم وراجعه طبياً د. عمر يوسف</p>", "هدى سالم", "د. عمر يوسف"),
        ("<p>تمت المراجعة الطبية بواسطة <a href='/u'>عمر يوسف</a></p>", "", "عمر يوسف"),
        ("<p>تمت مراجعة هذا المقال طبيًا من قبل د. عمر يوسف في 2023/3/1</p>", "", "د. عمر يوسف"),
        ("<div><div>المراجع الطبي</div><div>د. عمر يوسف</div></div>", "", "د. عمر يوسف"),
        ("<p>تدقيق: الصيدلانية رنا عادل</p>", "", "الصيدلانية رنا عادل"),
        ("<p>تمت الكتابة بواسطة: هدى سالم</p><p>تم التدقيق بواسطة: رنا عادل</p>", "هدى سالم", ""),
        ("<p>ترجمة بواسطة رنا عادل</p><p>مراجعة لغوية: د. عمر يوسف</p>", "", ""),
        ("<p>Medically reviewed by Ann Roe, M.D. — By Tom Poe</p>", "Tom Poe", "Ann Roe, M.D."),
        ('<span class="author vcard"><a href="/author/h">هدى سالم</a></span>', "هدى سالم", ""),
        ('<span class="author vcard"><a href="/author/a">admin</a></span>', "", ""),
        ('<p itemprop="author"><span itemprop="name">هدى سالم</span> محررة</p>', "هدى سالم", ""),
        ("<h2>إعداد الطعام الصحي</h2><ul><li>بواسطة الحقن الوريدي</li></ul>", "", ""),
        ("<p>يعطى الدواء بواسطة الطبيب المعالج.</p><p>مراجعة الطبيب عند الحاجة</p>", "", ""),
        ("<ul><li>مراجعة الطبيب فوراً</li><li>كتابة الأعراض في دفتر</li></ul>", "", ""),
        ("<p>يجب مراجعة الجرعة من قبل الطبيب المختص.</p>", "", ""),
        ("<p>المراجع: منظمة الصحة العالمية</p>", "", ""),
    ],
)
def test_bylines(byline, author, reviewer):
    found = page(byline)

    assert (found.author, found.medical_reviewer) == (author, reviewer)


@pytest.mark.parametrize(
    "ending",
    [
        "<h2>متى تراجع الطبيب؟</h2><p>مراجعة الطبيب ضرورية عند الدوار</p>",
        "<p>بواسطة الطبيب أو الممرض</p><p>إعداد: اغل الماء ثم أضف إليه ملعقة صغيرة من الكركديه</p>",
        "<p>مراجعة طبيب القلب</p><p>تمت مراجعة النتائج من قبل الباحثين في الجامعة.</p>",
    ],
)
def test_advice_to_see_a_doctor_is_not_a_byline(ending):
    found = page(prose=PROSE + ending)

    assert (found.author, found.medical_reviewer) == ("", "")


def test_a_signature_under_the_article_counts():
    assert page(prose=f"{PROSE}<p>إعداد: د. سلمى النجار</p>").author == "د. سلمى النجار"


@pytest.mark.parametrize(
    ("line", "published", "updated"),
    [
        ("<p>١٠ رمضان ١٤٤٥</p>", "2024-03-20", ""),
        ("<div>الخميس 4 تشرين الأول 2018 - 10:30 ص</div>", "2018-10-04", ""),
        ("<div>10 رمضان 1445 هـ الموافق 20 مارس 2024 م</div>", "2024-03-20", ""),
        ("<p>تاريخ النشر: 03/04/2022 | آخر تحديث: 7 جويلية 2023</p>", "2022-04-03", "2023-07-07"),
        ("<p>آخر تحديث: <span>٠٩:١٢ ، ١٥ غشت ٢٠٢١</span></p>", "", "2021-08-15"),
        ("<p>5 مايو 2020</p><p>تم التحديث في 6 مايو 2021</p>", "2020-05-05", "2021-05-06"),
        ("<p>نُشر في <b>15</b> <b>آذار</b> <b>2023</b></p>", "2023-03-15", ""),
        ("<p>آخر تحديث <time datetime='2023-03-15'>قبل يومين</time></p>", "", "2023-03-15"),
        ("<p>بقلم هدى سالم - 15 مارس 2023</p>", "2023-03-15", ""),
        ("<p>هدى سالم، 15 مارس 2023</p>", "2023-03-15", ""),
        ("<time datetime='2023-03-15T10:00'>منذ عام</time>", "2023-03-15", ""),
        ("<div class='post-date'><b>15</b><i>مارس</i><b>2023</b></div>", "2023-03-15", ""),
        ("<p>Last reviewed: 3 May 2021<br>Next review due: 3 May 2024</p>", "", "2021-05-03"),
        ("<p>في 11 مارس 2020 أعلنت المنظمة أن المرض صار جائحة.</p>", "", ""),
        ("<p>أظهرت دراسة نشرت في مايو 2019 أن المشي يخفض الضغط.</p>", "", ""),
        (f"<p>Updated {'sat' * 40}1x 1 May 2020</p>", "", ""),
        ("<p>جميع الحقوق محفوظة © يناير 2024</p>", "", ""),
        ("<p>تاريخ النشر: 1 يناير 1970</p><p>آخر تحديث: 1 يناير 2099</p>", "", ""),
    ],
)
def test_visible_dates(line, published, updated):
    found = page(line)

    assert (found.published, found.updated) == (published, updated)


def test_a_date_under_the_article_counts_if_labelled_or_marked():
    assert page(after="<div>آخر تعديل : 12 رمضان 1445 هـ 10:00 ص</div>").updated == "2024-03-22"
    assert page(prose=f"{PROSE * 2}<div class='pubdate'>13/03/2024</div>").published == "2024-03-13"


def test_names_and_dates_of_other_things_are_not_the_pages():
    teaser = "<h3><a href='/x'>الصداع</a></h3><p>بقلم رنا عادل</p><time>2 مايو 2021</time>"
    found = page(
        before="<header><span class='date'>السبت 2 مايو 2026</span></header>",
        prose=PROSE + "<h2>المراجع</h2><ol><li>By Ann Roe. Updated May 5, 2020</li></ol>",
        after=f"<div class='related-posts'>{teaser}</div><article>{teaser}</article>"
        f"<div class='more'>{teaser}</div>"
        "<ol class='comment-list'><li><b class='comment-author'>زائر</b> نشر في 3 مايو 2021</ol>"
        "<footer>© 2024 Powered by Acme</footer>",
    )

    assert (found.author, found.published, found.updated) == ("", "", "")
    assert not found.signals.date and not found.signals.author


def test_json_ld_gives_people_by_reference_and_both_dates():
    found = page(
        head=json_ld(
            {"@type": "WebSite", "name": "شفاء", "datePublished": "2010-01-01"},
            {"@type": "Person", "@id": "#p", "name": "هدى سالم", "jobTitle": "ممرضة"},
            {"@type": "MedicalWebPage", "reviewedBy": [{"name": "د. عمر يوسف"}]},
            {
                "@type": ["Article"],
                "author": {"@id": "#p"},
                "datePublished": "2022-05-01T23:30:00+03:00",
                "dateModified": "2023-06-02",
            },
        )
    )

    assert (found.author, found.medical_reviewer) == ("هدى سالم", "د. عمر يوسف")
    assert (found.published, found.updated) == ("2022-05-01", "2023-06-02")
    assert found.signals.author_details


def test_the_sites_own_name_is_not_an_author():
    head = '<meta property="og:site_name" content="شفاء"><meta name="author" content="شفاء">'

    assert page(head=head).author == ""
    assert page(head='<meta name="author" content="شفاء">').author == ""
    assert page(head='<meta name="author" content="هدى سالم">').author == "هدى سالم"


@pytest.mark.parametrize(
    "data", ["{broken", "[[1], null]", '{"@type": {"a": 1}, "@graph": 3}', "[" * 5000]
)
def test_broken_json_ld_is_passed_over(data):
    assert page(head=f'<script type="application/ld+json">{data}</script>').text
