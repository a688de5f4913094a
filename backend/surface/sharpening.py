"""Recovering flat faces and sharp edges from the rounded, rippled contour of a smooth field.

Vectors are `(3, ...)`. The loops work in place, to avoid allocating memory in each round.
"""

import math

import numpy as np
import torch
from torch import Tensor

from ..geometry.mesh import Mesh

_NORMAL_ROUNDS, _VERTEX_ROUNDS = 14, 10
_CREASE = 0.35
"""Normals that differ by much more than this many radians are not averaged."""
_SNAP_COSINE = 0.9986
"""A normal whose cosine with an axis exceeds this is snapped to that axis."""


def sharpened(mesh: Mesh, device: torch.device, half: bool = False) -> Mesh:
    """Filter a contour's normals, then move its vertices to match (after Sun et al. 2007).

    The mesh is in the unit cube, or in its +x half. Vertices on that region's boundary stay on it.
    """
    vertices = torch.from_numpy(mesh.vertices.T.astype(np.float32, order="C")).to(device)
    faces = torch.from_numpy(mesh.faces.T.astype(np.int64, order="C")).to(device)
    corners = _take(vertices, faces, vertices.new_empty(3, *faces.shape))
    a, b, c = corners.unbind(1)
    normals = _filtered_normals(
        torch.linalg.cross(b - a, c - a, dim=0), _neighbours(faces, vertices.shape[1])
    )
    low, high = vertices.new_tensor([[half / 2], [0], [0]]), vertices.new_ones(())
    free = (vertices > low + 1e-6) & (vertices < 1 - 1e-6)
    step = 1.8 * free / faces.flatten().bincount(minlength=vertices.shape[1])
    low[0] += half * 1e-4  # Only the seam may touch the mirror.
    low, heights, moves = low.minimum(vertices), torch.empty_like(normals), torch.empty_like(vertices)
    for _ in range(_VERTEX_ROUNDS):
        _dot(_take(vertices, faces, corners), normals, heights)
        pulls = torch.mul(normals[:, None], heights.sub_(heights.mean(dim=0)), out=corners)
        moves.zero_().scatter_add_(1, faces.view(1, -1).expand(3, -1), pulls.flatten(1))
        vertices.addcmul_(step, moves, value=-1).clamp_(low, high)
    return Mesh(vertices.T.cpu().double().contiguous().numpy(), mesh.faces)


def _take(rows: Tensor, index: Tensor, out: Tensor) -> Tensor:
    torch.gather(rows, 1, index.view(1, -1).expand(len(rows), -1), out=out.flatten(1))
    return out


def _dot(many: Tensor, one: Tensor, out: Tensor) -> Tensor:
    return torch.mul(many[0], one[0], out=out).addcmul_(many[1], one[1]).addcmul_(many[2], one[2])


def _neighbours(faces: Tensor, vertices: int) -> Tensor:
    """Return `(6, faces)` indices: the three faces across each face's edges, and one beyond each.

    Across an open edge, a face stands for its own mirror image.
    """
    ends = faces.roll(1, dims=0)
    keys, order = (faces.minimum(ends) * vertices + faces.maximum(ends)).flatten().sort(stable=True)
    same = keys[1:] == keys[:-1]
    partner = torch.arange(len(order), device=faces.device)
    partner[:-1].add_(same)
    partner[1:].add_(same, alpha=-1)
    across = torch.empty_like(order).scatter_(0, order, order.take(partner))
    face = torch.arange(faces.shape[1], device=faces.device).repeat(3).take(across)
    return torch.cat([face, face.roll(-faces.shape[1]).take(across)]).view(6, -1)


def _filtered_normals(areas: Tensor, neighbours: Tensor) -> Tensor:
    """Return `(3, faces)` unit normals from area vectors, by bilateral filtering over the neighbours."""
    sizes = areas.square().sum(dim=0).sqrt() + 1e-12
    state = torch.cat([areas / sizes, sizes[None]])
    normals, weights, others = state[:3], state[3], state.new_empty(4, *neighbours.shape)
    similarity, sharpness = torch.empty_like(others[0]), math.log2(math.e) / _CREASE**2
    for _ in range(_NORMAL_ROUNDS):
        # Axis-aligned faces weigh more, so they spread into the rounded edges beside them.
        torch.addcmul(sizes, sizes, normals.abs().amax(dim=0).gt_(0.995), value=3, out=weights)
        _dot(_take(state, neighbours, others), sharpness * normals, similarity).exp2_().mul_(others[3])
        normals *= sizes * 2**sharpness
        for other, weight in zip(others[:3].unbind(1), similarity, strict=True):
            normals.addcmul_(other, weight)
        normals *= _dot(normals, normals, similarity[0]).add_(1e-30).rsqrt_()
    return torch.where(normals.abs().amax(dim=0) > _SNAP_COSINE, normals.round(), normals)
