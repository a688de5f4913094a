import shutil
import subprocess
import sys
import tomllib

import pytest
from helpers import ROOT


def run(*arguments, **options):
    return subprocess.run(arguments, check=True, capture_output=True, text=True, **options).stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, committed somewhere else."""
    folder = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for step in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "test"],
    ):
        run("git", *step, cwd=folder)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_generates_a_chair(repository, tmp_path, source):
    pip, site = [sys.executable, "-m", "pip"], tmp_path / "site"
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, repository)
    run(
        *pip,
        "install",
        "--no-deps",
        "--target",
        site,
        next(tmp_path.glob("*.whl"), f"git+{repository.as_uri()}"),
    )
    assert {path.name for path in site.iterdir() if "dist-info" not in path.name} == {"bin", "shapewright"}
    start = "from shapewright.backend import cli; print(cli.__file__); cli.main()"
    output = run(sys.executable, "-c", start, "generate", "chair", "--out", tmp_path / "out", cwd=site)
    assert output.startswith(str(site)) and "one piece, stands" in output
    modules = [
        {path.relative_to(top) for path in (top / "backend").rglob("*.py")}
        for top in (site / "shapewright", ROOT)
    ]
    assert modules[0] == modules[1]


def test_the_manifest_declares_file_access_and_the_weights_terms():
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text())
    assert set(manifest["permissions"]) == {"files", "network"}
    assert all(len(reason) <= 64 for reason in manifest["permissions"].values())
    assert any("Non-Commercial" in licence for licence in manifest["license"])


def test_the_wheel_and_the_extension_have_one_version():
    project, manifest = (
        tomllib.loads((ROOT / name).read_text()) for name in ("pyproject.toml", "blender_manifest.toml")
    )
    assert project["project"]["version"] == manifest["version"]
