"""Flat faces and crisp edges, from the rounded and rippled contour of a smooth field."""

import numpy as np
import torch
from torch import Tensor

from ..geometry.mesh import Mesh

_NORMAL_ROUNDS, _VERTEX_ROUNDS = 14, 10
_CREASE = 0.35
"""Normals that differ by much more than this many radians are not averaged."""
_SQUARE = 0.9986
"""The cosine within which a face is made exactly level or plumb."""


def sharpened(mesh: Mesh, device: torch.device) -> Mesh:
    """Filter a closed mesh's normals, then move its vertices to match (after Sun et al. 2007).

    The mesh is in the unit cube, and what lies on the cube's walls stays there.
    """
    vertices = torch.from_numpy(mesh.vertices.T.astype(np.float32, order="C")).to(device)
    faces = torch.from_numpy(mesh.faces.T.astype(np.int64, order="C")).to(device)
    a, b, c = _take(vertices, faces).unbind(1)
    normals = _filtered(torch.linalg.cross(b - a, c - a, dim=0), _neighbours(faces, vertices.shape[1]))
    free = (vertices - 0.5).abs() < 0.5 - 1e-6
    step = 1.8 * free / faces.flatten().bincount(minlength=vertices.shape[1])
    for _ in range(_VERTEX_ROUNDS):
        heights = (_take(vertices, faces) * normals[:, None]).sum(dim=0)
        pulls = normals[:, None] * (heights.mean(dim=0) - heights)
        moves = torch.zeros_like(vertices).scatter_add_(1, faces.view(1, -1).expand(3, -1), pulls.flatten(1))
        vertices = (vertices + step * moves).clamp(0, 1)
    return Mesh(vertices.T.cpu().double().contiguous().numpy(), mesh.faces)


def _take(rows: Tensor, index: Tensor) -> Tensor:
    return rows.gather(1, index.view(1, -1).expand(3, -1)).view(3, *index.shape)


def _neighbours(faces: Tensor, vertices: int) -> Tensor:
    """`(6, faces)`: the three across each face's edges, and one beyond each of those."""
    ends = faces.roll(1, dims=0)
    order = (faces.minimum(ends) * vertices + faces.maximum(ends)).flatten().argsort(stable=True)
    across = torch.empty_like(order)
    across[order] = order.view(-1, 2).flip(1).flatten()
    count = faces.shape[1]
    return torch.cat([across, across[(across + count) % len(across)]]).view(6, -1) % count


def _filtered(areas: Tensor, neighbours: Tensor) -> Tensor:
    sizes = areas.square().sum(dim=0).sqrt() + 1e-12
    normals, weights = areas / sizes, sizes[neighbours]
    for _ in range(_NORMAL_ROUNDS):
        others = _take(normals, neighbours)
        alike = (((others * normals[:, None]).sum(dim=0) - 1) / _CREASE**2).exp_() * weights
        # Level and plumb faces spread into the rounded edges beside them.
        alike *= 1 + 3 * (others.abs().amax(dim=0) > 0.995)
        normals = (others * alike).sum(dim=1) + sizes * normals
        normals *= (normals.square().sum(dim=0) + 1e-36).rsqrt()
    return torch.where(normals.abs().amax(dim=0) > _SQUARE, normals.round(), normals)
