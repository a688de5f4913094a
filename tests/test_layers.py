"""Imports run one way: down the layers, and never in a circle."""

import ast
import graphlib
import sys

import pytest
from helpers import ROOT

# Lowest first. A module may import from its own folder, and from any in an earlier line.
LAYERS = {
    "backend": """
        errors
        runtime geometry materials
        components nn records vocabulary
        requests shape diffusion
        pack
        finishing prompts checks adoption
        parts surface files
        pipeline
        engine
        dataset service
        worker training
        cli
        __main__
    """,
    "backend.training": """
        common
        sources pattern_book artists
        parts surface
        checker prompts prepare_user_data
        workspace
        context pack_index evaluation
        checker_stages
        stages
        run
    """,
    "addon": """
        errors preferences settings
        packs
        install scene
        jobs
        api
        ui
        command
    """,
}


def name_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


FILES = {name_of(path): path for top in ("addon", "backend") for path in (ROOT / top).rglob("*.py")}


def imports_of(path):
    """Every module that a file imports at run time, at its top or inside a function."""
    tree, package = ast.parse(path.read_bytes()), path.relative_to(ROOT).parent.parts
    tree.body = [node for node in tree.body if not ast.unparse(node).startswith("if TYPE_CHECKING")]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = package[: len(package) - node.level + 1] if node.level else ()
            base = ".".join([*above, *filter(None, [node.module])])
            yield from (
                f"{base}.{each.name}" if f"{base}.{each.name}" in FILES else base for each in node.names
            )


IMPORTS = {name: set(imports_of(path)) for name, path in FILES.items()}


@pytest.mark.parametrize("package", LAYERS)
def test_no_import_goes_up_or_sideways(package):
    rank = {name: number for number, line in enumerate(LAYERS[package].splitlines()) for name in line.split()}

    def folder(module):
        return module.removeprefix(f"{package}.").partition(".")[0]

    inside = [name for name in FILES if name.startswith(f"{package}.")]
    assert {folder(name) for name in inside} == rank.keys()
    assert not [
        f"{name} imports {other}"
        for name in inside
        for other in IMPORTS[name].intersection(inside)
        if folder(other) != folder(name) and rank[folder(other)] >= rank[folder(name)]
    ]


def test_no_modules_import_each_other_in_a_circle():
    assert set(graphlib.TopologicalSorter(IMPORTS).static_order()) >= FILES.keys()


def test_each_side_imports_only_its_own_libraries():
    def libraries(top):
        return {other.partition(".")[0] for name in FILES if name.startswith(top) for other in IMPORTS[name]}

    blenders = {"addon", "bpy", "gpu", "gpu_extras", "mathutils", "numpy"}
    assert libraries("addon") - sys.stdlib_module_names <= blenders
    assert not libraries("backend") & {"addon", "bpy"}
    assert not (libraries("addon") | libraries("backend")) & {"pytest", "unittest", "pickle"}
