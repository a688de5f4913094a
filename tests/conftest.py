import importlib

import pytest
import torch

from backend.engine import Engine
from backend.requests import Generate
from tools.blender import PACKAGE, empty_scene, extension

torch.set_num_threads(min(2, torch.get_num_threads()))


@pytest.fixture(scope="session")
def engine():
    return Engine(device="cpu")


@pytest.fixture(scope="session")
def chair(engine):
    return engine.generate(Generate("chair", seed=3))


@pytest.fixture(scope="session")
def installed():
    with extension(prefix="shape wright Стол ") as api:
        yield api


@pytest.fixture
def api(installed):
    """The scripting API of the built zip, installed in the real bpy, with an empty scene."""
    empty_scene()
    return installed


@pytest.fixture
def bpy(api):
    return importlib.import_module("bpy")


@pytest.fixture
def root(api, bpy):
    assert bpy.ops.shapewright.generate(category="chair", generator="parts", seed=3) == {"FINISHED"}
    return bpy.context.object


@pytest.fixture
def preferences(bpy):
    chosen = bpy.context.preferences.addons[PACKAGE].preferences
    yield chosen
    chosen.python = chosen.pack = chosen.encoder = ""


@pytest.fixture(scope="session")
def frail_chair(engine):
    chairs = [engine.generate(Generate("chair", seed=seed)) for seed in range(8)]
    return min(chairs, key=lambda shape: shape.scores["physical"])


@pytest.fixture(scope="session")
def legged_chair(engine):
    chairs = (engine.generate(Generate("chair", seed=seed)) for seed in range(30))
    return next(
        shape for shape in chairs if {"chair/base/leg_4", "chair/back/top_rail"} < set(shape.root.paths())
    )
