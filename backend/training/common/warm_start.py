"""Starting a network from another pack's, which may know other categories, labels and attributes."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from torch import Tensor, nn

from ...nn.checkpoint import Network
from ...nn.layers import ConditionEmbedding
from ...nn.mixture import Mixture
from ...parts.model.vae import GraphDecoder

N = TypeVar("N", bound=Network)
_EMBEDDED = {"category": "categories", "label": "labels"}
"""For each embedding's attribute name, the `Config` field that names its rows."""


def new_network(kind: type[N], start: Path | None, **config: Any) -> N:
    """Return a network with these settings. If the pack `start` has one, it gives the rest and the weights.

    Weights that belong to a name are carried over by that name. A new category or label starts as the
    mean of the old ones, and a new attribute starts with no effect.
    """
    if start is None or not kind.path(start).exists():
        return kind(kind.Config(**config))
    old = kind.load(start)
    new = kind(kind.Config(**asdict(old.config) | config))
    old_state, new_state = old.state_dict(), new.state_dict()
    for path, module in new.named_modules():
        if isinstance(module, Mixture):  # It is fitted to the new data.
            old_state = {
                name: tensor for name, tensor in old_state.items() if not name.startswith(f"{path}.")
            }
        elif isinstance(module, ConditionEmbedding) and (key := f"{path}.prompt.weight") in old_state:
            old_state[key] = _by_name(
                old_state[key].T, old.config.attributes, new.config.attributes, zero=True
            ).T
        elif isinstance(module, GraphDecoder):  # The first of its outputs are the labels' logits.
            for key in (f"{path}.heads.weight", f"{path}.heads.bias"):
                old_state[key] = _by_name(old_state[key], old.config.labels, new.config.labels)
        elif isinstance(module, nn.Embedding) and (setting := _EMBEDDED.get(path.rpartition(".")[2])):
            key = f"{path}.weight"
            old_state[key] = _by_name(
                old_state[key], getattr(old.config, setting), getattr(new.config, setting)
            )
    for name, tensor in old_state.items():
        if name in new_state and new_state[name].shape == tensor.shape:
            new_state[name].copy_(tensor)
    return new


def _by_name(rows: Tensor, old: list[str], new: list[str], zero: bool = False) -> Tensor:
    """Reorder the leading rows from the `old` names to the `new`, and keep any further rows after them.

    A name that is new gets the mean of the old rows, or zeros.
    """
    named, rest = rows[: len(old)], rows[len(old) :]
    filler = rows.new_zeros(rows.shape[1:]) if zero else named.mean(dim=0)
    result = rows.new_empty(len(new) + len(rest), *rows.shape[1:])
    for index, name in enumerate(new):
        result[index] = named[old.index(name)] if name in old else filler
    result[len(new) :] = rest
    return result
