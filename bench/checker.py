"""`python -m bench.checker catalogue FOLDER | real DATA | large`: the checker on real and on huge meshes."""

import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import torch
import trimesh
from scipy import stats

from backend.checks.body import Body
from backend.checks.checker import Checker
from backend.checks.stance import Stance
from backend.errors import ShapewrightError
from backend.files.meshes.reading import read_meshes
from backend.pack import Pack
from backend.requests import Check
from backend.training.sources import modelnet

from . import catalogue as sweet_home

_COMPARED_EVERY = 8


def catalogue(folder: str) -> None:
    """Check every model in Sweet Home 3D's `.sh3f` files, and print the outcomes and the times."""
    checker, outcomes, seconds = Checker(torch.device("cpu"), Pack.open()), Counter[str](), []
    with tempfile.TemporaryDirectory() as unpacked:
        for item in sweet_home.items(Path(folder), Path(unpacked)):
            started = time.perf_counter()
            try:
                scores = checker.check(
                    [mesh for _, mesh in read_meshes(item.model, "y", "cm")], Check()
                ).scores
                finite = np.isfinite([value for value in scores.values() if isinstance(value, float)]).all()
                outcomes["answered" if finite else f"not finite: {item.identity}"] += 1
            except ShapewrightError as error:
                outcomes[str(error)] += 1
            seconds.append(time.perf_counter() - started)
    print(dict(outcomes), f"median {np.median(seconds):.2f} s, longest {max(seconds):.1f} s")


def real(data: str) -> None:
    """Print how ModelNet's test meshes score, and how well the fast and accurate modes agree."""
    checker, rows, modes = Checker(torch.device("cpu"), Pack.open()), [], []
    for category, archive in modelnet.archives(Path(data)).items():
        own: list[tuple[bool, bool]] = []
        for mesh in (mesh for mesh, test in modelnet.read(archive, category) if test):
            body = Body.of([mesh])
            own.append(
                (Stance.of(body.surface, body.centre).tip_angle > 0, checker.geometric(body.watertight) > 0.5)
            )
            if len(own) % _COMPARED_EVERY == 0 and len(body.pieces) == 1:
                modes.append(
                    (checker.physical(body), checker.check([mesh], Check(accurate=True)).scores["physical"])
                )
        print(category, len(own), "stand, score over a half:", np.mean(own, axis=0).round(3), flush=True)
        rows += own
    print("all", len(rows), np.mean(rows, axis=0).round(3))
    print(f"fast against accurate on {len(modes)}: Spearman {stats.spearmanr(modes).statistic:.3f}")


def large() -> None:
    """Time a cold `check` command on a million triangles, both closed and as an open soup in a text file."""
    torus = trimesh.creation.torus(0.5, 0.1, 1000, 500)
    random = np.random.default_rng(0)
    # A stray triangle keeps the mesh from being closed.
    faces = np.concatenate([torus.faces[:-1], [[0, 250_000, 400_000]]])
    soup = trimesh.Trimesh(torus.vertices, random.permuted(faces[50:], axis=1), process=False)
    with tempfile.TemporaryDirectory() as folder:
        for name, mesh in (("closed.glb", torus), ("closed.stl", torus), ("open.obj", soup)):
            mesh.export(Path(folder) / name)
            started = time.perf_counter()
            subprocess.run(
                [sys.executable, "-m", "backend", "check", Path(folder) / name],
                check=True,
                capture_output=True,
            )
            peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
            print(f"{name}: {time.perf_counter() - started:.1f} s, highest peak so far {peak:.2f} GB")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
