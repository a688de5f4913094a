"""`python -m bench.lamps CATALOGUE OUT`: Sweet Home 3D's twelve standing lamps, as a folder to train on."""

import sys
import tempfile
from pathlib import Path

import trimesh

from . import catalogue

_LAMPS = {
    "Blend Swap CC-0": "desklamp",
    "Blend Swap CC-BY": "lamp campingLamp",
    "Kator Legaz": "pedestal-vase-lamp",
    "Scopia": "desk_lamp1 desk_lamp2 little_lamp1 little_lamp2 little_lamp3 "
    "table_lamp livingroom_lamp1 living_lamp",
}


def main(archives: str, out: str) -> None:
    """Write the lamps into `out/lamp` as PLY files, in metres with Z up."""
    folder = Path(out) / "lamp"
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as unpacked:
        for item in catalogue.items(Path(archives), Path(unpacked)):
            library, _, name = item.identity.partition("#")
            if name in _LAMPS.get(library, "").split():
                mesh = item.mesh()
                trimesh.Trimesh(mesh.vertices, mesh.faces).export(folder / f"{name}.ply")


if __name__ == "__main__":
    main(*sys.argv[1:])
