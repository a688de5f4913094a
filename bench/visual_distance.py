"""`python -m bench.visual_distance SOURCE --data FOLDER`: how far meshes look from artists' furniture.

SOURCE is `book` (the pattern book), `parts` or `surface` (the engine), or a folder of mesh files with a
sub-folder for each category. FOLDER holds the artists' meshes as `CATEGORY/{train,test}/sh3d_*.obj`.
The figure is 1,000 times the unbiased squared MMD between DINOv2-small's features of clay renders. With 32
shapes on a side it is good to about 15.
"""

import argparse
import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from transformers import AutoModel

from backend.engine import Engine
from backend.files.meshes.reading import read_meshes
from backend.geometry.mesh import Mesh, concatenate
from backend.requests import Generate
from backend.training.pattern_book import design

from . import clay

MODEL = "facebook/dinov2-small"
ARTISTS_FOLDERS = {"storage": ("cabinet", "shelf", "night_stand"), "dresser": ("cabinet",)}
"""Where the artists' meshes of a category are, if not in the folder of its name."""
_IMAGENET_MEAN, _IMAGENET_DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


class Look(NamedTuple):
    """A shape's render, and the feature of that render at unit length."""

    name: str
    picture: Image.Image
    feature: np.ndarray


def visual_distance(x: np.ndarray, y: np.ndarray) -> float:
    """Return 1,000 times the unbiased squared MMD of `(n, d)` and `(m, d)` unit vectors."""

    def kernel(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.exp(2 * (a @ b.T - 1))

    within = sum(kernel(each, each)[~np.eye(len(each), dtype=bool)].mean() for each in (x, y))
    return float(1000 * (within - 2 * kernel(x, y).mean()))


@cache
def _tools() -> tuple[clay.Studio, torch.nn.Module]:
    return clay.Studio(), AutoModel.from_pretrained(MODEL).eval()


def look_at(name: str, mesh: Mesh, store: Path) -> Look:
    """Render a mesh and take its feature, or read both from `store` if the same mesh was seen before."""
    content = (Path(clay.__file__).read_bytes(), mesh.vertices.tobytes(), mesh.triangles.tobytes())
    path = store / f"{hashlib.sha256(b''.join(content)).hexdigest()[:24]}.npz"
    if path.exists():
        with np.load(path) as stored:
            return Look(name, Image.fromarray(stored["picture"]), stored["feature"])
    studio, model = _tools()
    picture = studio.render(mesh)
    pixels = (np.asarray(picture, np.float32) / 255 - _IMAGENET_MEAN) / _IMAGENET_DEVIATION
    with torch.inference_mode():
        pooled = model(pixel_values=torch.from_numpy(pixels).permute(2, 0, 1)[None]).pooler_output[0]
    feature = (pooled / pooled.norm()).numpy()
    np.savez_compressed(path, picture=np.asarray(picture), feature=feature)
    return Look(name, picture, feature)


def _read(paths: Iterable[Path], up: str | None) -> Iterator[tuple[str, Mesh]]:
    for path in sorted(paths):
        yield path.stem, concatenate([mesh for _, mesh in read_meshes(path, up, "m")])


def artists_meshes(data: Path, category: str, split: str) -> Iterator[tuple[str, Mesh]]:
    """Yield the name and the mesh of each of the artists' realistic pieces of a category."""
    for folder in ARTISTS_FOLDERS.get(category, (category,)):
        yield from _read((data / folder / split).glob("sh3d_*.obj"), "y")


def source_meshes(source: str, category: str, seeds: range, up: str | None) -> Iterator[tuple[str, Mesh]]:
    """Yield the name and the mesh of each seed of a generator, or of each file in a folder."""
    if source == "book":
        for seed in seeds:
            made = design(seed, category)
            yield f"{seed} {made.attributes.kind} {made.attributes.style}", concatenate(made.meshes())
    elif source in ("parts", "surface"):
        for shape in Engine().generate_many(Generate(category, source, seed) for seed in seeds):
            yield str(shape.seed), concatenate(shape.meshes())
    else:
        yield from _read((Path(source) / category).iterdir(), up)


def main() -> None:
    """Print a Markdown table of distances, and write contact sheets of the source and the artists."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--categories", nargs="+", default=["chair", "table", "storage"])
    parser.add_argument("--seed", type=int, default=0, help="the first of the consecutive seeds")
    parser.add_argument("--count", type=int, default=64)
    parser.add_argument("--up", choices=["y", "z"], help="of the files in a folder")
    parser.add_argument("--sheets", type=Path, help="a folder for the contact sheets")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache" / "shapewright" / "looks")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    seeds = range(options.seed, options.seed + options.count)

    print("| category | shapes | from the training meshes | from the test meshes |\n|---|---|---|---|")
    for category in options.categories:
        train, test, ours = (
            [look_at(name, mesh, options.cache) for name, mesh in meshes]
            for meshes in (
                artists_meshes(options.data, category, "train"),
                artists_meshes(options.data, category, "test"),
                source_meshes(options.source, category, seeds, options.up),
            )
        )
        figures = " | ".join(_figure(ours, theirs) for theirs in (train, test))
        print(f"| {category} | {len(ours)} | {figures} |", flush=True)
        for title, looks in (("artists", train), (Path(options.source).name, ours)):
            if options.sheets and looks:
                options.sheets.mkdir(parents=True, exist_ok=True)
                sheet = clay.contact_sheet([each.picture for each in looks], [each.name for each in looks])
                sheet.save(options.sheets / f"{category}_{title}.jpg", quality=90)


def _figure(ours: list[Look], theirs: list[Look]) -> str:
    if min(len(ours), len(theirs)) < 2:
        return "too few meshes"
    x, y = (np.array([each.feature for each in looks]) for looks in (ours, theirs))
    return f"{visual_distance(x, y):.0f} ({len(theirs)} meshes)"


if __name__ == "__main__":
    main()
