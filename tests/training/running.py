"""Shorthand for running a job in this process."""

from training.contract import Setup, TrainJob
from training.evaluation import train


def job(examples, **options):
    """Options are those of TrainJob and of Setup, mixed."""
    outer = {name: options.pop(name) for name in TrainJob.__struct_fields__ if name in options}
    return TrainJob(
        examples=examples,
        setup=Setup(**{"recipe": "tfidf-svm", "split": "page"} | options),
        **outer,
    )


def run(examples, **options):
    return train(job(examples, **options))


def balanced_accuracy(report):
    return report.folds.calibrated.metrics["balanced_accuracy"].value


def notes(report):
    return " ".join(map(str, report.notes))
