import pytest

from annotator.services.attempts import Attempt
from annotator.services.learning import assessments
from tests.training import tiny
from training import contract


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return tiny.tiny_encoder(tmp_path_factory.mktemp("tiny-encoder"))


@pytest.fixture(scope="session")
def trainer():
    yield assessments.warm
    assessments.warm.close()


@pytest.fixture(autouse=True)
def one_training_process(transactional_db, trainer, monkeypatch):
    """Starting the process costs more than these tests' training does, so they share one."""
    run_alone = Attempt.run

    def run(attempt, module, job, events):
        if module == contract.MODULE:
            return trainer.run(attempt, job)
        return run_alone(attempt, module, job, events)

    monkeypatch.setattr(Attempt, "run", run)
