"""The manual's examples work, its links and paths lead somewhere, and its tables list every key."""

import importlib.util
import re
import shlex
import sys
import textwrap
import tomllib
from functools import cache
from pathlib import Path
from unittest.mock import DEFAULT, patch

import pytest
import torch
import trimesh
import typer
from helpers import ROOT, block
from scene import module

import build
from backend import cli, records, vocabulary
from backend.components.kinds import KINDS
from backend.geometry.mesh import concatenate
from backend.geometry.raster import contact_sheet
from backend.materials.library import MATERIALS, Material
from backend.materials.palettes import PALETTES
from backend.pack import PackIndex
from backend.prompts import parser
from backend.training import pattern_book
from backend.training.common.recipes import RECIPES
from backend.training.sources.categories import read_categories
from backend.training.sources.description import read_description

PATTERNS = ("*.md", "docs/**/*.md", "labels/*.md", "weights/*/*.md")
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8")
    for pattern in PATTERNS
    for path in sorted(ROOT.glob(pattern))
}
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
SHAPEWRIGHT = typer.main.get_command(cli.app)
ONLY_PARSED = ("train", "evaluate", "get-encoder")
"""These commands download, or take minutes."""


class Terminal:
    """Runs one page's command lines in this process. Those that install or train are only parsed."""

    def __init__(self, request):
        self.request, self.untrained_packs = request, set()

    def run(self, line):
        match shlex.split(line, comments=True):
            case ["shapewright", name, *arguments]:
                self.shapewright(name, arguments)
            case ["torchrun", "--nproc-per-node", _, "-m", "shapewright.backend", name, *arguments]:
                self.parse(name, arguments)
            case ["blender", "-c", "shapewright", *arguments]:
                assert self.blender_command().run(arguments) == 0
            case ["blender", "--online-mode", "-c", "shapewright", "set-up", *arguments]:
                command = self.blender_command()
                with patch.multiple(command, install_operators=DEFAULT, runner=DEFAULT):
                    assert command.run(["set-up", *arguments]) == 0
            case ["python", "build.py", *arguments]:
                self.build(arguments)
            case ["python", "-m", name, *_]:
                assert importlib.util.find_spec(name)
            case ["pip", "install", "."]:
                pass  # test_packaging.py installs the package.
            case _:
                pytest.fail(f"The test does not know how to run: {line}")

    def parse(self, name, arguments):
        options = SHAPEWRIGHT.commands[name].make_context(name, list(arguments)).params
        assert options.get("recipe") in (None, *RECIPES)
        return options

    def shapewright(self, name, arguments):
        options = self.parse(name, arguments)
        if name == "train":
            self.untrained_packs.add(Path(options["out"]))
        if name in ONLY_PARSED or Path(options.get("pack") or "") in self.untrained_packs:
            return
        assert not SHAPEWRIGHT.main([name, *arguments], standalone_mode=False)
        assert "out" not in options or any(Path(options["out"]).iterdir())

    def blender_command(self):
        self.request.getfixturevalue("api")
        return module("command")

    def build(self, arguments):
        slow_steps = dict.fromkeys(["install", "run", "build_zip", "build_offline_zip"], DEFAULT)
        with patch.multiple(build, **slow_steps), patch.object(sys, "argv", ["build.py", *arguments]):
            build.main()
        if arguments[:1] == ["offline"]:
            assert arguments[1] in build.PLATFORMS and set(arguments[2:]) <= set(build.BPY_PYTHONS)


def run_python(code, page, request):
    if re.search(r"\b(bpy|bl_ext)\b", code):
        request.getfixturevalue("api")
    # In a checkout, the package `shapewright.backend` is `backend`.
    exec(compile(code.replace("from shapewright.backend", "from backend"), page, "exec"), {})


def read_toml(text):
    """The example's first line is a comment that names its file."""
    path = Path(text.partition("\n")[0].removeprefix("# "))
    path.write_text(text)
    if path.name == "pack.toml":
        read_description(path).require_consistent()
    elif path.name == "kinds.toml":
        kinds = tomllib.loads(text)["kind"]
        with patch.dict(pattern_book.KINDS, kinds):
            for name, kind in kinds.items():
                low, high = kind["seat_height"]
                assert low <= pattern_book.design(0, kind=name).attributes.seat_height <= high
    else:
        assert read_categories(path).keys() == tomllib.loads(text).keys()


@pytest.fixture(scope="module")
def load_encoder_once():
    with patch.object(parser, "SiglipEncoder", cache(parser.SiglipEncoder)):
        yield


@pytest.fixture
def readers_folder(tmp_path, monkeypatch, chair, load_encoder_once):
    """Work in a folder that holds the files which the examples take as the reader's own."""
    monkeypatch.chdir(tmp_path)
    mesh = concatenate(chair.meshes())
    trimesh.Trimesh(mesh.vertices[:, [0, 2, 1]] * [1, 1, -1], mesh.triangles).export("my_chair.obj")
    bracket = concatenate([block((0, 0, 3), (60, 30, 6)), block((27, 0, 25), (6, 30, 50))])
    trimesh.Trimesh(bracket.vertices, bracket.triangles).export("bracket.stl")
    contact_sheet([("", chair.root.placed_meshes())], pixels=224).crop((0, 0, 224, 224)).save("photo.jpg")
    threads = torch.get_num_threads()
    yield
    torch.set_num_threads(threads)  # `dataset` lowers it.


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if FENCE.search(text)])
def test_the_examples_run(page, readers_folder, request):
    terminal = Terminal(request)
    for language, indented in FENCE.findall(PAGES[page]):
        code = textwrap.dedent(indented)
        assert language in ("sh", "python", "toml", "text"), f"Name the language of: {code}"
        if language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                terminal.run(line)
        elif language == "python":
            run_python(code, page, request)
        elif language == "toml":
            read_toml(code)


def anchors(path):
    """Return the anchors that GitHub gives to a page's headings."""
    headings = re.findall(r"(?m)^#+ (.+)", FENCE.sub("", path.read_text("utf-8")))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Yield the file and the anchor of each relative link or image."""
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        yield ((ROOT / page).parent / name).resolve() if name else ROOT / page, anchor


def test_every_link_and_image_exists():
    assert not [
        f"{page}: {path}#{anchor}"
        for page in PAGES
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]


def test_the_readme_links_to_every_page():
    assert set(ROOT.glob("docs/**/*.md")) <= {path for path, _ in links("README.md")}


def test_the_manual_and_the_source_name_only_files_that_exist():
    folders = ("addon", "backend", "bench", "tests", "tools")
    sources = [path for top in folders for path in (ROOT / top).rglob("*") if path.suffix in (".py", ".toml")]
    assert not [
        f"{page}: {name}"
        for page, text in PAGES.items()
        for name in re.findall(r"`([\w/]+\.py)`", text)
        if page != "CHANGELOG.md" and not any(path.match(name) for path in [*sources, ROOT / "build.py"])
    ]
    assert not [
        f"{path}: {name}"
        for path in sources
        for name in re.findall(r"docs/[\w/-]+\.md", path.read_text("utf-8"))
        if name not in PAGES
    ]


@pytest.mark.parametrize(
    ("page", "keys"),
    [
        ("packs", PackIndex.__struct_fields__),
        ("packs", vocabulary.Category.__struct_fields__),
        ("packs", vocabulary.Label.__struct_fields__),
        ("packs", vocabulary.Attribute.__struct_fields__),
        ("packs", Material.__struct_fields__),
        ("materials", MATERIALS),
        ("materials", PALETTES),
        ("corpus", KINDS),
        ("checks", records.Scores.__annotations__),
        ("files", records.Provenance.__annotations__),
    ],
)
def test_the_reference_explains_every_stored_key(page, keys):
    assert not [key for key in keys if f"`{key}`" not in PAGES[f"docs/reference/{page}.md"]]
