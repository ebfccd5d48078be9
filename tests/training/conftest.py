import pytest
import torch
from threadpoolctl import threadpool_limits

from tests.training.tiny import tiny_encoder, tiny_writer
from training.neural.hardware import one_thread

# Left out and not skipped, since a skip fails in CI.
collect_ignore = [] if torch.cuda.is_available() else ["test_gpu.py"]


@pytest.fixture(scope="package", autouse=True)
def _one_core():
    """Tiny models gain nothing from threads, which crawl when the machine is busy."""
    with one_thread(), threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def writer(tmp_path_factory):
    with one_thread():
        return tiny_writer(tmp_path_factory.mktemp("writer"))
