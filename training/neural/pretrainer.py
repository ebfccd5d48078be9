"""An encoder with the two heads that BERT was pretrained with."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn import functional
from transformers import DataCollatorForLanguageModeling

from training.neural.hardware import Hardware
from training.neural.pairs import Pair


class Pretrainer(torch.nn.Module):
    """Masked words come from the model's own head. Few models keep a next-sentence head."""

    def __init__(self, model: Any, tokenizer: Any, hardware: Hardware) -> None:
        super().__init__()
        self.model = model
        self.next_sentence = torch.nn.Linear(model.config.hidden_size, 2)
        self._hardware = hardware
        # Its defaults are BERT's: 15% of tokens, of which 80% masked, 10% swapped and 10% kept.
        self._collate = DataCollatorForLanguageModeling(tokenizer)
        self._has_segments = getattr(model.config, "type_vocab_size", 0) > 1
        self.to(hardware.device)

    def forward(self, pairs: Sequence[Pair]) -> tuple[torch.Tensor, torch.Tensor]:
        """The loss at each masked token, and the mean next-sentence loss."""
        rows = [{"input_ids": pair.ids.tolist()} for pair in pairs]
        if self._has_segments:
            for row, pair in zip(rows, pairs, strict=True):
                row["token_type_ids"] = pair.segments.tolist()
        inputs = self._collate(rows).to(self._hardware.device)
        labels = inputs.pop("labels")
        masked = labels != -100
        # Scoring the whole vocabulary at the masked tokens alone saves most of the time and memory.
        decoder = self.model.get_output_embeddings()
        with decoder.register_forward_pre_hook(lambda _, vectors: vectors[0][masked]):
            outputs = self.model(**inputs, output_hidden_states=True)
        is_next = self._hardware.tensor(np.array([int(pair.is_next) for pair in pairs]))
        return (
            functional.cross_entropy(outputs.logits.float(), labels[masked], reduction="none"),
            functional.cross_entropy(self.next_sentence(outputs.hidden_states[-1][:, 0]), is_next),
        )

    def loss(self, pairs: Sequence[Pair]) -> torch.Tensor:
        words, next_sentence = self(pairs)
        return words.sum() / max(1, len(words)) + next_sentence

    @torch.no_grad()
    def held_out_loss(self, pairs: Sequence[Pair], batch_size: int) -> float:
        """The mean masked-word loss, with the same tokens masked in every batch of that size."""
        self.eval()
        torch.manual_seed(0)
        with self._hardware.mixed_precision():
            starts = range(0, len(pairs), batch_size)
            losses = torch.cat([self(pairs[start : start + batch_size])[0] for start in starts])
        self.train()
        return losses.sum().item() / max(1, len(losses))
