import pytest

from annotator.targets import label_target


@pytest.mark.parametrize("written", ["1", "1.00", "1E+00", "١"])
@pytest.mark.parametrize("asked", ["1", ""])
def test_the_positive_class_is_found_however_a_spreadsheet_wrote_it(written, asked):
    assert label_target([written, written, "0"], asked).positive == written
