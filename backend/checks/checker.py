"""The full check of any meshes: whether they stand, what they bear, and where they would break."""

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
    """A check's scores, and where on the shape they arise. Positions are in the input's coordinates."""

    scores: Scores
    weakest: int
    """The index of the mesh with the weakest spot."""
    loose: list[int]
    """The indices of the meshes that have geometry outside the largest piece."""
    analysed: Mesh
    """The largest piece, which is the one whose strength was analysed."""
    marks: dict[str, np.ndarray]
    """`(n, 3)` points under `centre`, `support`, `weakest`, `loose` and `skin`.

    `heat` is the relative stress, from 0 to 1, at each of the surface points under `skin`.
    """
    floors: list[int] = field(default_factory=list)
    """The indices of the meshes in which a floor was found, and left out."""

    def named(self, names: Sequence[str]) -> "Report":
        """Add the names of the weakest mesh and any floor to the scores, given each mesh's name or path."""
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
    """Runs the checks. Its two networks load on first use."""

    def __init__(self, device: torch.device, pack: Pack) -> None:
        self.device, self.pack = device, pack
        self.providers = [pack.provider(network.NAME) for network in (StressNetwork, SurfelNetwork)]
        """The packs that hold its two networks."""

    @cached_property
    def stress(self) -> StressNetwork:
        """The network from eigenvalues to worst-case stress. It is tiny, and stays on the CPU."""
        return StressNetwork.load(self.providers[0].folder)

    @cached_property
    def surfels(self) -> SurfelNetwork:
        """The network from surfels to category and quality."""
        return SurfelNetwork.load(self.providers[1].folder, self.device)

    def features(self, mesh: Mesh) -> Tensor:
        """Return the geometric network's `(1, FEATURES)` features of a mesh in its canonical frame."""
        return self.features_of_solid(solidify(mesh), mesh.extents)

    def features_of_solid(self, solid: np.ndarray, size: np.ndarray) -> Tensor:
        """Return the `features` of a shape that is already voxelized."""
        return self._features(torch.from_numpy(surfels(solid, size))[None])

    @batched
    def _features(self, clouds: Tensor) -> Tensor:
        return self.surfels(clouds.to(self.device))

    def geometric(self, mesh: Mesh, meanwhile: Callable[[], object] = lambda: None) -> float:
        """Return the geometric score. `meanwhile` is called while another thread computes the surfels."""
        with one_blas_thread(), ThreadPoolExecutor(1) as other_core:
            cloud = other_core.submit(lambda: surfels(solidify(mesh), mesh.extents))
            meanwhile()
        return float(self.surfels.score(self._features(torch.from_numpy(cloud.result())[None])))

    def category(self, body: Body, among: Sequence[str]) -> str:
        """Return the most likely of these categories for the body."""
        logits = dict(
            zip(
                self.surfels.config.categories,
                self.surfels.category(self.features(body.watertight))[0].tolist(),
                strict=True,
            )
        )
        return max(among, key=lambda name: logits.get(name, -np.inf))

    def physical(self, body: Body) -> float:
        """Return the physical score, from the coarse volume mesh. A body in several pieces scores 0."""
        if len(body.pieces) > 1:
            return 0.0
        return float(self.stress.score(self._log_stress(analysed(body, FAST))))

    @one_blas_thread()
    def check(self, meshes: Sequence[Mesh], request: Check, heat_points: int = 0) -> Report:
        """Check meshes, in metres with Z up, as one solid. The strength is that of the largest piece.

        A floor among them is left out, and a shape that is tilted a little first settles onto its feet.
        """
        require_face_limit(sum(len(mesh.triangles) for mesh in meshes))
        meshes, floors = without_floor(meshes)
        body, stance, settled_angle = settled(Body.of(meshes))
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
        results = (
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
        if settled_angle:
            results["settled_deg"] = round(settled_angle, 2)
        if floors:
            results["floor"] = ", ".join(f"mesh {index + 1}" for index in floors)
        weakest = _hottest(surface_points[probes], heat[: len(probes)], highest)
        results["weakest_at"] = body.in_world(weakest).round(4).tolist()
        results["weakest"] = _describe_position(body, weakest)
        loose = np.array([sample_surface(piece, 1)[0][0] for piece in body.pieces[1:]]).reshape(-1, 3)
        positions = {
            "centre": body.centre[None],
            "support": np.column_stack([stance.support, np.zeros(len(stance.support))]),
            "weakest": weakest[None],
            "loose": loose,
            "skin": surface_points[rows[len(probes) :]],
        }
        marks = {name: body.in_world(points) for name, points in positions.items()}
        marks["heat"] = (heat[len(probes) :] / highest).clip(0, 1)
        return Report(
            results,
            *_locate_faults(meshes, body, marks["weakest"][0]),
            body.pieces[0].transformed(body.to_world),
            marks,
            floors,
        )

    def _log_stress(self, elastic: ElasticBody) -> float:
        return float(self.stress(torch.from_numpy(spectrum(elastic)).float()[None]))


def _hottest(points: np.ndarray, heat: np.ndarray, highest: float) -> np.ndarray:
    """Return the highly stressed point with the most stress around it, since a lone peak may be a sliver."""
    hot = np.argsort(heat)[-40:]
    near = np.linalg.norm(points[hot, None] - points[hot], axis=2) < 0.05
    own = np.minimum(heat[hot], highest) ** 4
    return points[hot[(own * np.sqrt(near @ own)).argmax()]]


def describe(place: str, name: str) -> str:
    """Name a part by its position: `lower rear left` and `chair/base/leg_3` give `rear left leg`."""
    noun = name.rpartition("/")[2].rstrip(" _.0123456789").replace("_", " ") or name
    sides = [word for word in place.split() if word in ("front", "rear", "left", "right")]
    return " ".join([*sides, noun]) if name != name.rstrip("0123456789") else noun


def _describe_position(body: Body, point: np.ndarray) -> str:
    """Return a phrase such as `lower rear left` for a point of a shape that faces -Y."""
    low, high = body.surface.transformed(body.to_world).bounds
    thirds = ((body.in_world(point) - low) / np.maximum(high - low, 1e-9) * 3).astype(int).clip(0, 2)
    words = [("left", "", "right"), ("front", "", "rear"), ("lower", "", "upper")]
    return " ".join(filter(None, (words[axis][thirds[axis]] for axis in (2, 1, 0)))) or "middle"


def _locate_faults(meshes: Sequence[Mesh], body: Body, weakest: np.ndarray) -> tuple[int, list[int]]:
    """Return the index of the mesh nearest to the weakest spot, and those of the loose pieces' meshes."""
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
        loose_points = body.in_world(
            np.concatenate([sample_surface(piece, 3)[0] for piece in body.pieces[1:]])
        )
        others = KDTree(
            np.concatenate(
                [loose_points, body.in_world(sample_surface(concatenate(body.pieces[1:]), _OWNER_POINTS)[0])]
            )
        )
        is_loose = others.query(search.data)[0] < on_main.query(search.data)[0]
        loose = {
            *owner[search.query(loose_points)[1]],
            *np.flatnonzero(np.bincount(owner, is_loose - 0.5) > 0),
        }
    return int(owner[search.query(weakest)[1]]), sorted(map(int, loose))
