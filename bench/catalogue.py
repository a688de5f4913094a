"""Sweet Home 3D's furniture catalogues: models and pictures that no network here has seen."""

import re
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from backend.files.meshes.reading import Y_UP_TO_Z_UP, read_meshes
from backend.geometry.mesh import Mesh, concatenate


@dataclass(frozen=True)
class Item:
    """One entry of a catalogue."""

    identity: str
    name: str
    model: Path
    picture: Path
    size: np.ndarray
    rotation: np.ndarray

    def mesh(self) -> Mesh:
        """Read the model, rotated and sized as the catalogue says, in metres with Z up."""
        turn = np.eye(4)
        turn[:3, :3] = self.rotation
        mesh = concatenate([mesh for _, mesh in read_meshes(self.model, "z", "m")]).transformed(
            Y_UP_TO_Z_UP @ turn
        )
        return Mesh((mesh.vertices - mesh.bounds[0]) / mesh.extents.clip(1e-9) * self.size, mesh.faces)


def items(archives: Path, folder: Path) -> list[Item]:
    """Unpack the `.sh3f` files under `archives` into `folder`, and return all their items."""
    found = []
    for archive in sorted(archives.rglob("*.sh3f")):
        own = folder / archive.stem
        with zipfile.ZipFile(archive) as file:
            file.extractall(own)
        text = (own / "PluginFurnitureCatalog.properties").read_text("latin1")
        fields = dict(re.findall(r"(?m)^(\w+#\d+)=(.*?)\s*$", text))
        for number in (key.partition("#")[2] for key in fields if key.startswith("model#")):
            model, picture = (own / fields[f"{key}#{number}"].lstrip("/") for key in ("model", "icon"))
            size = np.array([float(fields[f"{key}#{number}"]) for key in ("width", "depth", "height")]) / 100
            rotation = np.array(
                fields.get(f"modelRotation#{number}", "1 0 0 0 1 0 0 0 1").split(), float
            ).reshape(3, 3)
            found.append(
                Item(fields[f"id#{number}"], fields[f"name#{number}"], model, picture, size, rotation)
            )
    return found
