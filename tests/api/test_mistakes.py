import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.api.helpers import ROOT, TEXT, program_of


def test_a_wrong_address_method_or_token_is_named(admin, client):
    program = program_of(admin)
    replies = [
        (404, "No operation", program.get(f"{ROOT}/studies/")),
        (404, "No operation", program.get(f"{ROOT}/")),
        (404, "No operation", program.post(f"{ROOT}/studies/Heart/batches")),
        (404, "a study that you are not in", program.get(f"{ROOT}/studies/99")),
        (405, "only GET", program.delete(f"{ROOT}/studies/99")),
        (401, "Bearer", client.get(f"{ROOT}/studies?unknown=1")),
    ]

    for status, cause, reply in replies:
        assert reply.status_code == status
        assert cause in reply.json()["detail"]


@pytest.mark.parametrize(
    ("query", "form", "place"),
    [("?dry_run=true", {}, ["query", "dry_run"]), ("", {"dryrun": "true"}, ["form", "dryrun"])],
)
def test_a_misplaced_or_misspelt_option_changes_nothing(study, lead, query, form, place):
    file = SimpleUploadedFile("pages.csv", f"id,text\nnew,{TEXT}".encode())
    address, before = f"{ROOT}/studies/{study.pk}/imports{query}", study.pages.count()

    reply = program_of(lead).post(address, {"file": file, **form})

    assert (reply.status_code, reply.json()["detail"][0]["loc"]) == (422, place)
    assert study.pages.count() == before
