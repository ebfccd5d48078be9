"""The long studies behind docs/rubric-model.md: `python -m benchmarks.rubric STUDY`."""

import argparse

import numpy as np
from msgspec.structs import replace

from benchmarks import rubric_data, rubric_order, rubric_parts
from training.card import in_words
from training.contract import Setup, TrainJob, difference
from training.evaluation import train

_SHOWN = ("accuracy", "mcc", "auc", "ece")


def gains(job: TrainJob, rivals: list[str]) -> None:
    """The recipe's figures, and its paired gain over each rival on the same folds."""
    ours = train(job).folds
    print(f"{job.dataset}, {ours.calibrated.pages} pages, seed {job.setup.seed}")
    for name in _SHOWN:
        print(f"rubric {name}: {in_words(ours.calibrated.metrics[name])}")
    if aucs := {key: figures["auc"].value or 0 for key, figures in ours.items.items()}:
        print(f"mean item AUC: {np.mean(list(aucs.values())):.3f}")
        print(", ".join(f"{key} {auc:.2f}" for key, auc in aucs.items()))
    for name, estimate in ours.score.items():
        print(f"score {name}: {in_words(estimate)}")
    print(", ".join(f"{step.share:.0%}: {step.accuracy:.3f}" for step in ours.coverage))
    print(f"with no human at an error rate of {job.setup.error_rate}: {ours.sure}", flush=True)
    for rival in rivals:
        theirs = train(replace(job, setup=replace(job.setup, recipe=rival))).folds
        gain = difference(ours.predictions, theirs.predictions, job.target)
        for name in _SHOWN:
            own = in_words(theirs.calibrated.metrics[name])
            print(f"{rival} {name}: {own}, gain {in_words(gain[name])}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.rubric")
    parser.add_argument("study", choices=["gains", "parts", "order", "reliable", "arabic"])
    parser.add_argument("--seed", type=int, default=10, help="seeds 0 to 4 were kept for tuning")
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--error-rate", type=float, default=Setup().error_rate)
    parser.add_argument("--rivals", nargs="*", default=["tfidf-svm"], metavar="RECIPE")
    parser.add_argument("--pages", type=int, default=10_000, help="of reliable or arabic")
    parser.add_argument("--cache", default="", metavar="FOLDER", help="keep the vectors here")
    asked = parser.parse_args()
    plain = {"reliable": rubric_data.reliable_pages, "arabic": rubric_data.arabic_news}
    is_plain = asked.study in plain
    examples, target = (
        plain[asked.study](asked.pages) if is_plain else rubric_data.health_releases()
    )
    setup = Setup(split="page", repeats=asked.repeats, seed=asked.seed, error_rate=asked.error_rate)
    name = asked.study if is_plain else "health-releases"
    job = TrainJob(examples=examples, target=target, setup=setup, dataset=name, cache=asked.cache)
    if asked.study == "parts":
        rubric_parts.study(job)
    elif asked.study == "order":
        rubric_order.study(job)
    else:
        gains(job, asked.rivals)


if __name__ == "__main__":
    main()
