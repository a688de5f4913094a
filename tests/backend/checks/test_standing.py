"""The standing verdict against a rigid-body simulation."""

import mujoco
import numpy as np
from helpers import block

from backend.pipeline.scoring import standing_scores
from backend.requests import Generate


def stands_when_dropped(meshes):
    """MuJoCo finds the mass and the contacts itself, from each part as a convex body."""
    lowest = min(mesh.vertices[:, 2].min() for mesh in meshes)
    assets = "".join(
        f'<mesh name="{n}" vertex="{" ".join(map(str, mesh.vertices.ravel()))}"/>'
        for n, mesh in enumerate(meshes)
    )
    geoms = "".join(f'<geom type="mesh" mesh="{n}"/>' for n in range(len(meshes)))
    model = mujoco.MjModel.from_xml_string(
        f'<mujoco><option timestep="0.002"/><default><geom solref="0.005 1"/></default>'
        f'<asset>{assets}</asset><worldbody><geom type="plane" size="9 9 1"/>'
        f'<body pos="0 0 {0.001 - lowest}"><freejoint/>{geoms}</body></worldbody></mujoco>'
    )
    data, max_tilt = mujoco.MjData(model), 0
    for _ in range(30):
        mujoco.mj_step(model, data, 50)
        max_tilt = max(max_tilt, np.degrees(np.arccos(min(data.xmat[1, 8], 1))))
    return max_tilt < 2


def made_to_fall(meshes, random):
    """Return the meshes with one side's supports removed, or with a weight on a boom added."""
    low, high = (
        np.min([mesh.bounds[0] for mesh in meshes], axis=0),
        np.max([mesh.bounds[1] for mesh in meshes], axis=0),
    )
    axis, side = random.integers(2), random.choice([-1, 1])
    kept = [
        mesh
        for mesh in meshes
        if mesh.bounds[0, 2] > 0.1 or (side * mesh.bounds[:, axis]).min() > 0.25 * high[axis]
    ]
    if len(kept) > 2 and any(mesh.bounds[0, 2] < 0.001 for mesh in kept) and random.random() < 0.7:
        return kept
    reach, out = 1.2 * (high - low)[axis], side * np.eye(3)[axis]
    cube = (random.uniform(1, 3) * standing_scores(meshes)["mass_kg"] / 500) ** (1 / 3)
    top = np.array([0, 0, max(high[2], cube)])
    return [
        *meshes,
        block(top + out * reach / 2, 0.03 + np.abs(out) * reach),
        block(top + out * reach, (cube,) * 3),
    ]


def test_the_verdict_agrees_with_a_drop_test(engine):
    random, verdicts = np.random.default_rng(0), []
    for seed in range(100):
        meshes = engine.generate(Generate(("chair", "table")[seed % 2], seed=seed, look="boxes")).meshes()
        verdicts += [
            (standing_scores(each)["stands"], stands_when_dropped(each))
            for each in (meshes, made_to_fall(meshes, random))
        ]
    ours, simulated = np.transpose(verdicts)
    print(f"{(ours == simulated).sum()} of 200 agree; {(~simulated).sum()} fell")
    assert (~simulated).sum() >= 95
    assert (ours == simulated).mean() >= 0.98
