import pytest

from tests.crawler.helpers import Site


@pytest.fixture
def site():
    with Site({}) as site:
        yield site


@pytest.fixture
def as_lead(client, lead):
    client.force_login(lead)
    return client


@pytest.fixture(autouse=True)
def own_files(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"
