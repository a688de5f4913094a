"""Bringing the settings and tensors of older weights files up to the current format."""

from typing import Any

from torch import Tensor

_OLD_ATTRIBUTES = (
    "arms round pedestal sled slab_ends stretchers lower_shelf raised open_back slats high_back bulky "
    "corner open_front drawers doors"
)
"""Up to format 2, every network that took prompts knew these, in this order."""
_RENAMED = {
    "guidance": "autoguidance_scale",
    "likely_traits": "likely_attributes",
    "place": "position_embedding",
}


def migrate(
    network: str, version: int, config: dict[str, Any], tensors: dict[str, Tensor]
) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Return the settings and tensors of a file of this format as the current one has them."""
    if version > 2:
        return config, tensors
    config = {_RENAMED.get(key, key): value for key, value in config.items()}
    if config.pop("prompt_width", 0) or network == "prompt_reader":
        config["attributes"] = _OLD_ATTRIBUTES.split()
    return config, {
        ".".join(_RENAMED.get(step, step) for step in name.split(".")): tensor
        for name, tensor in tensors.items()
    }
