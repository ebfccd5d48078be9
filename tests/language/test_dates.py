import datetime

import pytest
from hijridate import Gregorian
from hypothesis import given
from hypothesis import strategies as st

from language.dates import find_dates, read_date

SERIES = [
    "يناير,فبراير,مارس,أبريل,مايو,يونيو,يوليو,أغسطس,سبتمبر,أكتوبر,نوفمبر,ديسمبر",
    "كانون الثاني,شباط,آذار,نيسان,أيار,حزيران,تموز,آب,أيلول,تشرين الأول,تشرين الثاني,كانون الأول",
    "جانفي,فيفري,مارس,أفريل,ماي,جوان,جويلية,أوت,سبتمبر,أكتوبر,نوفمبر,ديسمبر",
    "يناير,فبراير,مارس,إبريل,ماي,يونيو,يوليوز,غشت,شتنبر,أكتوبر,نونبر,دجنبر",
]
HIJRI = (
    "محرم,صفر,ربيع الأول,ربيع الآخر,جمادى الأولى,جمادى الآخرة,رجب,شعبان,رمضان,شوال,"
    "ذي القعدة,ذي الحجة"
)
ARABIC_INDIC = str.maketrans("0123456789", "٠١٢٣٤٥٦٧٨٩")
DAYS = st.dates(datetime.date(1990, 1, 1), datetime.date(2060, 1, 1))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("١٠ رمضان ١٤٤٥", "2024-03-20"),
        ("1445/09/10 هـ", "2024-03-20"),
        ("10-09-1445هـ", "2024-03-20"),
        ("الأربعاء، 28 آب/اغسطس 2013، آخر تحديث 14:00", "2013-08-28"),
        ("15 مارس (آذار) 2023م", "2023-03-15"),
        ("٠٩:١٢ ، ١٥ مارس ٢٠٢١", "2021-03-15"),
        ("\u200f۱۵\u200f/۰۳\u200f/۲۰۲۳", "2023-03-15"),
        ("مارس 15, 2023", "2023-03-15"),
        ("2023 مارس 15", "2023-03-15"),
        ("15 من شهر نَيْسان عام 2023", "2023-04-15"),
        ("Sept. 3rd, 2019", "2019-09-03"),
        ("3-Sep-2019", "2019-09-03"),
        ("2026-01-08T23:42:50+03:00", "2026-01-08"),
        ("يونيو 2026", "2026-06"),
        ("14:05 يونيو 2026", "2026-06"),
        ("رمضان 1445", "2024"),
    ],
)
def test_a_date_is_as_precise_as_it_was_written(text, expected):
    assert read_date(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "© 2024",
        "15 مارس",
        "منذ 3 أيام",
        "31 فبراير 2024",
        "2024-13-40",
        "10 رمضان 2024",
        "15 مارس 1445",
        "جمادى الآخرة 1445",
        "يمارس 2000 شخص الرياضة",
        "الضغط 120/80/2000",
        "0001-01-01T00:00:00",
        "version 10.1.2.2020",
    ],
)
def test_no_date_is_invented(text):
    assert read_date(text) == ""


def test_an_ambiguous_date_follows_the_given_order_or_keeps_only_its_year():
    assert read_date("01/02/2024", day_first=True) == "2024-02-01"
    assert read_date("01/02/2024", day_first=False) == "2024-01-02"
    assert read_date("01/02/2024") == "2024"
    assert read_date("12/25/2024", day_first=True) == "2024-12-25"


def test_several_dates_come_in_order():
    found = find_dates("نشر في مايو 2020 وحدث في 2021-02-03")

    assert [date.iso for date in found] == ["2020-05", "2021-02-03"]


@given(DAYS, st.sampled_from(SERIES), st.booleans())
def test_any_day_is_read_in_any_series_of_months(day, series, arabic_indic):
    text = f"{day.day} {series.split(',')[day.month - 1]} {day.year}"

    assert read_date(text.translate(ARABIC_INDIC) if arabic_indic else text) == day.isoformat()


@given(DAYS)
def test_any_hijri_day_is_converted(day):
    year, month, number = Gregorian.fromdate(day).to_hijri().datetuple()

    assert read_date(f"{number} {HIJRI.split(',')[month - 1]} {year}هـ") == day.isoformat()


def test_every_month_of_every_series_is_known():
    for series in SERIES:
        months = [read_date(f"{name} 2020") for name in series.split(",")]
        assert months == [f"2020-{number:02}" for number in range(1, 13)]
