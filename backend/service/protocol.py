"""The messages between Blender and the worker, each of which is one line of JSON.

The add-on imports this module for type checking only, so enabling it never loads the backend.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, NotRequired, TypedDict

from ..files.shape_record import MeshRecord, PartRecord, ShapeRecord
from ..records import Scores


class PlacedMesh(MeshRecord):
    """A mesh with the flat `(4, 4)` matrix that places it in the scene, in metres."""

    matrix: list[float]


class ScenePartRecord(PartRecord):
    """A part as it was made, and what has become of it in the scene."""

    now: list[float]
    """The present matrix from its object's coordinates to the shape's."""
    added: bool
    """Whether it is a copy, or comes from elsewhere."""
    moved: NotRequired[list[float]]
    """For a leaf whose mesh is unedited: the matrix from where it was made to where it is."""
    unmodified: NotRequired[MeshRecord]
    """For any other leaf: its mesh before modifiers."""
    made_beside: NotRequired[dict[str, list[float]]]
    """For a top-level part: the slot boxes that its siblings had when it was made, by path."""


class GenerateOptions(TypedDict, total=False):
    """The fields of `requests.Generate`, apart from the seed."""

    category: str
    generator: str
    size: Sequence[float] | None
    raw: bool
    look: str
    detail: float
    faces: int
    cells: int
    prior: str
    palette: str
    prompt: str
    image: str | None
    prompt_strength: float


class ResampleOptions(TypedDict, total=False):
    """The fields of `requests.Resample` that the user sets."""

    strength: float
    below_depth: int | None
    shape_only: bool
    raw: bool
    prompt: str
    prompt_strength: float


class CheckOptions(TypedDict, total=False):
    """The fields of `requests.Check`."""

    material: str
    load: float
    accurate: bool


class _Request(TypedDict):
    pack: NotRequired[str]
    """The folder of a model pack to use in place of the chosen one."""


class ShapeSource(TypedDict):
    """A generated shape in the scene. Its parts are `ScenePartRecord`s."""

    shape: ShapeRecord
    pose: list[float]
    """The flat `(4, 4)` matrix from the shape's coordinates to the scene's, in metres."""


class ObjectsSource(TypedDict):
    """Any meshes in the scene, with a name for each."""

    meshes: list[PlacedMesh]
    names: list[str]


class GenerateRequest(_Request):
    """Asks for a new shape for each seed."""

    action: Literal["generate"]
    seeds: list[int]
    options: GenerateOptions


class VaryRequest(_Request):
    """Asks, for each seed, for a new surface like the source."""

    action: Literal["vary"]
    seeds: list[int]
    options: GenerateOptions
    strength: float
    source: ShapeRecord | list[PlacedMesh]


class BlendRequest(_Request):
    """Asks for a new shape between two."""

    action: Literal["blend"]
    shapes: list[ShapeRecord]
    share: float
    seed: int


class PartsRequest(_Request, ShapeSource):
    """What resampling and fixing have in common. In the resulting shape, only new parts have meshes."""

    locked: list[str]
    kept: str
    """A sentence about the parts that the user has taken over, to be added to a refusal."""


class ResampleRequest(PartsRequest):
    """Asks for new versions of some parts."""

    action: Literal["resample"]
    seed: int
    paths: list[str]
    options: ResampleOptions


class FixRequest(PartsRequest):
    """Asks for a stronger version of the weakest part."""

    action: Literal["fix"]
    seed: int
    options: CheckOptions


class VerifyRequest(_Request):
    """Asks for a stored variant back, once it is known to be well formed."""

    action: Literal["verify"]
    shape: ShapeRecord


class LoadRequest(_Request):
    """Asks for the shape in a JSON file."""

    action: Literal["load"]
    path: str


class ExportRequest(_Request):
    """Asks for files to be written. Its result is empty."""

    action: Literal["export"]
    source: ShapeSource | ObjectsSource
    kind: str
    path: str
    longest: float | None
    material: str


class CheckRequest(_Request, ObjectsSource):
    """Asks for a `CheckResult` for the meshes as one body."""

    action: Literal["check"]
    options: CheckOptions


Request = (
    GenerateRequest
    | VaryRequest
    | BlendRequest
    | ResampleRequest
    | FixRequest
    | VerifyRequest
    | LoadRequest
    | ExportRequest
    | CheckRequest
)


class Message(TypedDict):
    """What Blender sends: a request, and the preferences under which to answer it."""

    request: Request
    pack: str
    device: str
    encoder: str


class CheckResult(TypedDict):
    """The scores, the indices of the meshes at fault, and the overlay's arrays as base64."""

    scores: Scores
    weakest: int
    loose: list[int]
    marks: dict[str, str]


Result = ShapeRecord | CheckResult | Mapping[str, object]


class Success(TypedDict):
    """One result, with the state of the worker that made it."""

    result: Result
    device: str
    has_encoder: bool
    cuda_problem: str | None
    """Why the device `auto` fell back to the CPU, if it did."""


class Failure(TypedDict):
    """The last reply to a request that failed."""

    error: str
    fatal: bool
    """Whether the worker is about to exit."""
