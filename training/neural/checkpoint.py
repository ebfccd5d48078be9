"""Where a long training stands, in one safetensors file, so that it can resume."""

from pathlib import Path

import msgspec
import torch
from safetensors import safe_open
from safetensors.torch import save_file


class Position(msgspec.Struct):
    """`work` is a digest of all that the training depends on."""

    work: str
    step: int = 0
    losses: list[float] = []


def save(
    path: Path, position: Position, model: torch.nn.Module, optimizer: torch.optim.Optimizer
) -> None:
    tensors = {}
    for name, parameter in model.named_parameters():
        tensors[name] = parameter.detach()
        tensors |= {f"{name}/{k}": value for k, value in optimizer.state.get(parameter, {}).items()}
    # Renamed into place, so that a kill leaves the last checkpoint whole.
    draft = path.with_suffix(".draft")
    save_file(tensors, draft, {"position": msgspec.json.encode(position).decode()})
    draft.replace(path)


def resume(
    path: Path, work: str, model: torch.nn.Module, optimizer: torch.optim.Optimizer
) -> Position:
    """Restore the checkpoint if it is of this same work. Otherwise the position is the start."""
    if not path.exists():
        return Position(work)
    with safe_open(path, "pt") as file, torch.no_grad():
        position = msgspec.json.decode(file.metadata()["position"], type=Position)
        if position.work != work:
            return Position(work)
        parameters = dict(model.named_parameters())
        for key in file.keys():  # noqa: SIM118
            name, _, state = key.partition("/")
            tensor = file.get_tensor(key).to(parameters[name].device, copy=True)
            if state:
                optimizer.state[parameters[name]][state] = tensor
            else:
                parameters[name].copy_(tensor)
    return position


def discard(path: Path) -> None:
    path.unlink(missing_ok=True)
    path.with_suffix(".draft").unlink(missing_ok=True)
