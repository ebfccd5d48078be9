from functools import partial

import pytest
from transformers import BertConfig

from benchmarks import training as benchmark
from tests.training.running import job
from tests.training.tiny import planted


@pytest.mark.parametrize("recipe", ["pca", "base"])
def test_the_plain_way_learns_what_miyar_learns(encoder, recipe):
    pages = planted(high=10, low=10)

    measures = benchmark.both_ways("row", job(pages, recipe=recipe, encoder=encoder, folds=2))

    assert measures["row_auc"].ours >= 0.9
    assert measures["row_auc"].baseline >= 0.9


def test_both_ways_of_encoding_give_the_same_vectors(tmp_path, monkeypatch):
    small = partial(BertConfig, hidden_size=24, num_hidden_layers=1, intermediate_size=24)
    monkeypatch.setattr(benchmark, "BertConfig", small)
    benchmark.random_bert_base(str(tmp_path))

    assert benchmark.encoding(str(tmp_path), 3)["gpu_encode_cosine"].ours > 0.999
