"""The training child: `python -m training` serves the contract's jobs."""

from child.events import Emit
from child.serve import serve
from training.assessing import assess
from training.evaluation import train
from training.jobs import AssessJob, Jobs, TrainJob
from training.reports import Assessed, Pretrained, Trained


def handle(job: Jobs, emit: Emit) -> None:
    if isinstance(job, TrainJob):
        emit(Trained(train(job, emit)))
    elif isinstance(job, AssessJob):
        emit(Assessed(assess(job)))
    else:
        from training.neural.pretraining import pretrain

        emit(Pretrained(pretrain(job, emit)))


if __name__ == "__main__":
    serve(Jobs, handle)
