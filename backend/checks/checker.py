"""The whole check of any meshes: will it stand, will it hold, and where will it break?"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from ..geometry.floor import without_floor
from ..geometry.mesh import Mesh, concatenate, sample_surface, surface_area
from ..geometry.voxels import solidify
from ..pack import Pack
from ..records import Scores
from ..requests import Check
from ..runtime.batching import batched
from ..runtime.threads import one_blas_thread
from . import scores
from .body import Body, require_face_limit
from .fem import static_load, worst_case
from .fem.elasticity import ElasticBody
from .learned.geometric import SurfelNetwork
from .learned.physical import ACCURATE, FAST, StressNetwork, analysed, peak, spectrum
from .learned.surfels import surfels
from .scores import GRAVITY
from .settling import settled

_OWNER_POINTS = 30_000


@dataclass
class Report:
    """The scores, and where on the shape they come from. Places are in metres, as the meshes came."""

    scores: Scores
    weakest: int
    """The index of the mesh with the weakest spot."""
    loose: list[int]
    """The indices of the meshes that have some piece besides the largest."""
    analysed: Mesh
    """The largest piece."""
    marks: dict[str, np.ndarray]
    """`centre`, `support`, `weakest`, `loose` and `surface_points`; and the skin's `heat`, from 0 to 1."""
    floors: list[int] = field(default_factory=list)
    """The indices of the meshes in which a floor was found, and left out."""

    def named(self, names: Sequence[str]) -> "Report":
        """With the weakest spot's mesh in the scores, by its name or path."""
        if self.floors:
            self.scores["floor"] = ", ".join(names[index] for index in self.floors)
        self.scores["weakest_part"] = names[self.weakest]
        self.scores["weakest"] = (
            describe(self.scores["weakest"], names[self.weakest])
            if len(names) > 1
            else self.scores["weakest"]
        )
        return self


class Checker:
    """Holds the two networks, which load on first use."""

    def __init__(self, device: torch.device, pack: Pack) -> None:
        self.device, self.pack = device, pack
        self.providers = [pack.provider(network.NAME) for network in (StressNetwork, SurfelNetwork)]
        """The packs that hold its two networks."""

    @cached_property
    def stress(self) -> StressNetwork:
        """From eigenvalues to worst-case stress. It is tiny, and stays on the CPU."""
        return StressNetwork.load(self.providers[0].folder)

    @cached_property
    def surfels(self) -> SurfelNetwork:
        """From surfels to category and quality."""
        return SurfelNetwork.load(self.providers[1].folder, self.device)

    def features(self, mesh: Mesh) -> Tensor:
        """What the geometric network makes of a squared-up shape: `(1, FEATURES)`."""
        return self.features_of_solid(solidify(mesh), mesh.extents)

    def features_of_solid(self, solid: np.ndarray, size: np.ndarray) -> Tensor:
        """The same, of a shape that is on the grid already."""
        return self._features(torch.from_numpy(surfels(solid, size))[None])

    @batched
    def _features(self, clouds: Tensor) -> Tensor:
        return self.surfels(clouds.to(self.device))

    def geometric(self, mesh: Mesh, meanwhile: Callable[[], object] = lambda: None) -> float:
        """The geometric score. Its surfels are found on another core, so other work can be done meanwhile."""
        with one_blas_thread(), ThreadPoolExecutor(1) as other_core:
            cloud = other_core.submit(lambda: surfels(solidify(mesh), mesh.extents))
            meanwhile()
        return float(self.surfels.score(self._features(torch.from_numpy(cloud.result())[None])))

    def category(self, body: Body, among: Sequence[str]) -> str:
        """The likeliest of these."""
        logits = dict(
            zip(
                self.surfels.config.categories,
                self.surfels.category(self.features(body.watertight))[0].tolist(),
                strict=True,
            )
        )
        return max(among, key=lambda name: logits.get(name, -np.inf))

    def physical(self, body: Body) -> float:
        """The physical score, in the fast mode."""
        if len(body.pieces) > 1:
            return 0.0
        return float(self.stress.score(self._log_stress(analysed(body, FAST))))

    @one_blas_thread()
    def check(self, meshes: Sequence[Mesh], request: Check, heat_points: int = 0) -> Report:
        """Meshes in metres with Z up, as one solid. Strength is that of the largest piece.

        A floor among them is left out, and a shape that is tilted a little first settles onto its feet.
        """
        require_face_limit(sum(len(mesh.triangles) for mesh in meshes))
        meshes, floors = without_floor(meshes)
        body, stance, turn = settled(Body.of(meshes))
        material = self.pack.material(request.material)
        elastic = analysed(body, ACCURATE if request.accurate else FAST)
        geometric = self.geometric(body.watertight, meanwhile=lambda: elastic.modes)
        surface_points, probes = elastic.mesh.surface_points.points, elastic.probes
        rows = np.concatenate([probes, np.linspace(0, len(surface_points) - 1, heat_points).astype(int)])
        heat = (worst_case.worst_stress if request.accurate else worst_case.modal_stress)(elastic, rows)
        highest = peak(heat[: len(probes)])
        log_stress = np.log(highest) if request.accurate else self._log_stress(elastic)

        # The analysis is of a unit body; forces are in units of Young's modulus times the length squared.
        length, modulus = body.length, material.youngs_modulus
        loaded = static_load.load(
            elastic,
            request.load * GRAVITY / (modulus * length**2),
            GRAVITY * material.density * length / modulus,
        )
        frequency = np.sqrt(elastic.modes[0][0] * modulus / material.density) / (2 * np.pi * length)
        figures = (
            scores.standing(body, stance, material)
            | {"first_frequency_hz": scores.rounded(frequency, 4)}
            | scores.combined(float(self.stress.score(log_stress)), geometric, len(body.pieces))
            | {
                "estimated": False,
                "load_kg": request.load,
                "deflection_mm": scores.rounded(1000 * loaded.deflection * length, 3),
                "safety_factor": scores.rounded(material.strength / modulus / peak(loaded.stress), 3),
            }
        )
        if turn:
            figures["settled_deg"] = round(turn, 2)
        if floors:
            figures["floor"] = ", ".join(f"mesh {index + 1}" for index in floors)
        weakest = _hottest(surface_points[probes], heat[: len(probes)], highest)
        figures["weakest_at"] = body.in_world(weakest).round(4).tolist()
        figures["weakest"] = _in_words(body, weakest)
        loose = np.array([sample_surface(piece, 1)[0][0] for piece in body.pieces[1:]]).reshape(-1, 3)
        places = {
            "centre": body.centre[None],
            "support": np.column_stack([stance.support, np.zeros(len(stance.support))]),
            "weakest": weakest[None],
            "loose": loose,
            "skin": surface_points[rows[len(probes) :]],
        }
        marks = {name: body.in_world(points) for name, points in places.items()}
        marks["heat"] = (heat[len(probes) :] / highest).clip(0, 1)
        return Report(
            figures,
            *_culprits(meshes, body, marks["weakest"][0]),
            body.pieces[0].transformed(body.to_world),
            marks,
            floors,
        )

    def _log_stress(self, elastic: ElasticBody) -> float:
        return float(self.stress(torch.from_numpy(spectrum(elastic)).float()[None]))


def _hottest(points: np.ndarray, heat: np.ndarray, highest: float) -> np.ndarray:
    """The hot point with the most heat around it, since one point alone may be on a splinter."""
    hot = np.argsort(heat)[-40:]
    near = np.linalg.norm(points[hot, None] - points[hot], axis=2) < 0.05
    own = np.minimum(heat[hot], highest) ** 4
    return points[hot[(own * np.sqrt(near @ own)).argmax()]]


def describe(place: str, name: str) -> str:
    """Such as `rear left leg`, from `lower rear left` and `chair/base/leg_3`."""
    noun = name.rpartition("/")[2].rstrip(" _.0123456789").replace("_", " ") or name
    sides = [word for word in place.split() if word in ("front", "rear", "left", "right")]
    return " ".join([*sides, noun]) if name != name.rstrip("0123456789") else noun


def _in_words(body: Body, point: np.ndarray) -> str:
    """Such as `lower rear left`, for a shape that faces -Y."""
    low, high = body.surface.transformed(body.to_world).bounds
    thirds = ((body.in_world(point) - low) / np.maximum(high - low, 1e-9) * 3).astype(int).clip(0, 2)
    words = [("left", "", "right"), ("front", "", "rear"), ("lower", "", "upper")]
    return " ".join(filter(None, (words[axis][thirds[axis]] for axis in (2, 1, 0)))) or "middle"


def _culprits(meshes: Sequence[Mesh], body: Body, weakest: np.ndarray) -> tuple[int, list[int]]:
    """The mesh nearest to the weakest spot, and those that the loose pieces are made of."""
    if len(meshes) == 1:
        return 0, [0] * (len(body.pieces) > 1)
    areas = np.array([surface_area(mesh) if len(mesh.faces) else 0 for mesh in meshes])
    present = np.flatnonzero(areas)
    clouds = [
        sample_surface(meshes[index], 30 + int(_OWNER_POINTS * areas[index] / areas.sum()))[0]
        for index in present
    ]
    owner, search = np.repeat(present, [len(cloud) for cloud in clouds]), KDTree(np.concatenate(clouds))
    loose: set[int] = set()
    if len(body.pieces) > 1:
        on_main = KDTree(body.in_world(sample_surface(body.pieces[0], _OWNER_POINTS)[0]))
        strays = body.in_world(np.concatenate([sample_surface(piece, 3)[0] for piece in body.pieces[1:]]))
        others = KDTree(
            np.concatenate(
                [strays, body.in_world(sample_surface(concatenate(body.pieces[1:]), _OWNER_POINTS)[0])]
            )
        )
        astray = others.query(search.data)[0] < on_main.query(search.data)[0]
        loose = {*owner[search.query(strays)[1]], *np.flatnonzero(np.bincount(owner, astray - 0.5) > 0)}
    return int(owner[search.query(weakest)[1]]), sorted(map(int, loose))
