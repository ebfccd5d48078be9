import pytest
from django.core.management import CommandError, call_command

from annotator.management.commands.assess import _text_of
from language.messages import Refused


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Take 5 mg\u200b a day", "utf-8"),
        ("ضغط الدم\r\nمرتفع", "utf-16"),
        ("It’s common", "cp1252"),
    ],
)
def test_a_text_file_is_read_as_it_was_written(tmp_path, text, encoding):
    (path := tmp_path / "page.txt").write_bytes(text.encode(encoding))

    assert _text_of(str(path)) == text


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [("page.HTML", b"<p>Take 5 mg</p>", "a saved page"), ("page.docx", b"PK\3\4", "not a text")],
)
def test_markup_and_documents_get_no_verdict(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)

    with pytest.raises(Refused, match=cause):
        _text_of(str(tmp_path / name))


def test_a_files_name_is_not_taken_for_an_address(tmp_path):
    (path := tmp_path / "page.md").write_text("Take 5 mg")

    with pytest.raises(CommandError, match="--file or --table"):
        call_command("assess", "1", "ضغط الدم " * 999, str(path))
