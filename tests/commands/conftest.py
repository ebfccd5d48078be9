import csv
import json

import pytest

from annotator.management.entrance import main


class Miyar:
    """Runs the command line in this process, on a table that the test writes."""

    def __init__(self, capsys, folder):
        self.capsys = capsys
        self.folder = folder
        self.remarks = ""

    def table(self, *rows):
        path = self.folder / "table.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
        return path

    def text(self, *arguments):
        main([str(argument) for argument in arguments])
        output, self.remarks = self.capsys.readouterr()
        return output

    def json(self, *arguments):
        return json.loads(self.text(*arguments, "--json"))

    def refusal(self, *arguments):
        with pytest.raises(SystemExit) as stopped:
            self.text(*arguments)
        output, errors = self.capsys.readouterr()
        assert stopped.value.code == 1
        assert output == ""
        assert errors.count("\n") == 1
        return errors


@pytest.fixture
def miyar(capsys, tmp_path):
    return Miyar(capsys, tmp_path)
