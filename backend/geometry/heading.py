"""A canonical frame for a shape, so that no check depends on where it stands or which way it faces."""

import numpy as np

from .box import rotation_matrix
from .mesh import Mesh


def canonical_frame(mesh: Mesh) -> np.ndarray:
    """Return the `(4, 4)` matrix that aligns a mesh's vertical faces to the axes, with its bulk at +Y.

    The mesh then stands on z = 0, centred on the origin, with a longest side of 1.
    """
    areas = mesh.area_vectors
    # Horizontal vectors are complex numbers. The fourth power equates directions a right angle apart.
    normals = areas[:, 0] + 1j * areas[:, 1]
    weights = np.abs(normals)
    fourfold = np.square(np.square(normals / (weights + 1e-300)))
    angle = np.angle(weights @ fourfold)
    for _ in range(2):  # A few slanted faces should not skew the rest.
        angle = np.angle(weights * np.exp(5 * (fourfold * np.exp(-1j * angle)).real) @ fourfold)
    plan = mesh.vertices[:, 0] + 1j * mesh.vertices[:, 1]
    candidates = {heading: plan * np.exp(1j * heading) for heading in (-angle / 4, (np.pi - angle) / 4)}
    (heading, plan), other = candidates.items()
    if np.ptp(other[1].real) * np.ptp(other[1].imag) < 0.98 * np.ptp(plan.real) * np.ptp(plan.imag):
        heading, plan = other
    middle = (plan.real.min() + plan.real.max() + 1j * (plan.imag.min() + plan.imag.max())) / 2
    longest = max(np.ptp(plan.real), np.ptp(plan.imag), mesh.extents[2])
    offset = (plan[mesh.triangles.T] @ mesh.areas).mean() / mesh.areas.sum() - middle
    along_x = (
        abs(offset.real) > abs(offset.imag)
        if abs(offset) > 1e-3 * longest
        else np.ptp(plan.real) < np.ptp(plan.imag)
    )
    quarter_turns = (1 if offset.real > 0 else 3) if along_x else (0 if offset.imag > 0 else 2)
    middle *= 1j**quarter_turns
    matrix = np.eye(4)
    matrix[:3, :3] = rotation_matrix(np.array([0, 0, heading + quarter_turns * np.pi / 2])) / longest
    matrix[:3, 3] = -np.array([middle.real, middle.imag, mesh.vertices[:, 2].min()]) / longest
    return matrix
