"""CalculiX on our volume meshes, as a reference for eigenvalues. It needs `ccx`."""

import re
import subprocess
from pathlib import Path

import numpy as np

from backend.checks.fem import elements
from backend.checks.fem.volume_mesh import VolumeMesh

_MODULUS = 1e6


def write_job(mesh: VolumeMesh, folder: Path) -> None:
    """Write `job.inp`, a frequency analysis with a fully solid C3D20 brick for each element."""
    corners = [(x, y, z) for z in (-1, 1) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    edges = [(n, n // 4 * 4 + (n + 1) % 4) for n in range(8)] + [(n, n + 4) for n in range(4)]
    nodes = corners + [tuple((np.add(corners[a], corners[b])) // 2) for a, b in edges]
    order = [elements.NODES.tolist().index(list(node)) for node in nodes]
    lines = ["*NODE", *(f"{n},{x:.9f},{y:.9f},{z:.9f}" for n, (x, y, z) in enumerate(mesh.positions, 1))]
    lines.append("*ELEMENT,TYPE=C3D20,ELSET=ALL")
    for number, own in enumerate((mesh.nodes[:, order] + 1).astype(str), 1):
        lines += [f"{number},{','.join(own[:15])},", ",".join(own[15:])]
    lines += ["*MATERIAL,NAME=M", "*ELASTIC", f"{_MODULUS},0.3", "*DENSITY", "1"]
    lines += ["*SOLID SECTION,ELSET=ALL,MATERIAL=M", "*STEP", "*FREQUENCY", "18", "*END STEP\n"]
    (folder / "job.inp").write_text("\n".join(lines))


def eigenvalues(folder: Path) -> np.ndarray:
    """Run the job, and return its lowest twelve elastic eigenvalues for a modulus and a density of 1."""
    subprocess.run(["ccx", "job"], cwd=folder, check=True, capture_output=True)
    listed = re.findall(r"(?m)^ +\d+ +(\S+)(?: +\S+){3} *$", (folder / "job.dat").read_text())
    return np.array(listed[6:18], float) / _MODULUS
