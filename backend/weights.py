"""Networks as files: half-precision safetensors that carry their own settings and a checksum."""

import json
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from .atomic import write_atomically
from .errors import ShapewrightError

FORMAT = 1


class Network(nn.Module):
    """A module that is rebuilt from its `Config` dataclass, and has a file of its own in a pack."""

    NAME: ClassVar[str]
    Config: ClassVar[type]

    def __init__(self, config: Any) -> None:
        super().__init__()
        self.config = config

    @property
    def device(self) -> torch.device:
        """Where the parameters are."""
        return next(self.parameters()).device

    @classmethod
    def path(cls, pack: Path) -> Path:
        """This network's file in a pack."""
        return pack / f"{cls.NAME}.safetensors"

    def save(self, pack: Path) -> None:
        """Write the weights into a pack."""
        tensors = {name: t.detach().cpu().half().contiguous() for name, t in self.state_dict().items()}
        config = json.dumps(asdict(self.config))
        metadata = {"format": str(FORMAT), "config": config, "crc32": _checksum(config, tensors)}
        write_atomically(self.path(pack), save(tensors, metadata))

    @classmethod
    def load(cls, pack: Path, device: torch.device | str = "cpu") -> Self:
        """Read the weights from a pack, ready for inference."""
        path = cls.path(pack)
        if not path.is_file():
            raise ShapewrightError(f"The weights file {path} is missing. Reinstall its model pack.")
        try:
            with safe_open(path, "pt") as file:
                metadata = file.metadata() or {}
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            if int(metadata["format"]) > FORMAT:
                raise ShapewrightError(f"The weights file {path} needs a newer Shapewright.")
            if metadata["crc32"] != _checksum(metadata["config"], tensors):
                raise ValueError("its checksum does not match")
            network = cls(cls.Config(**json.loads(metadata["config"])))
            network.load_state_dict(tensors)
        except (SafetensorError, KeyError, ValueError, TypeError, RuntimeError) as error:
            raise ShapewrightError(
                f"The weights file {path} is damaged ({error}). Reinstall its model pack."
            ) from error
        return network.to(device).eval().requires_grad_(False)


def _checksum(config: str, tensors: dict[str, Tensor]) -> str:
    total = zlib.crc32(config.encode())
    for name in sorted(tensors):
        total = zlib.crc32(tensors[name].numpy().tobytes(), total)
    return f"{total:08x}"
