"""`python -m tools.windows_paths`: record the longest path in the Windows wheel of each pinned library.

Run it after changing a pin. The tests use the table to check that Set Up stays within Windows' path limit.
"""

import json
import sys
import tempfile
import zipfile
from importlib.util import cache_from_source
from pathlib import Path, PurePosixPath

from build import BPY_PYTHONS, PIN_FILES, ROOT, download_options, pins_for, run

TABLE = ROOT / "tests/data/windows_paths.json"
_FOLDER_RESERVE = 12
"""Windows makes a folder only if a short file name would still fit inside it."""


def all_pins() -> dict[str, str]:
    """Return every pin that Set Up may install, with a Python version that it applies to."""
    return {pin: python for python in BPY_PYTHONS[::-1] for pin in pins_for(python, PIN_FILES)}


def path_length(name: str) -> int:
    """Return how many characters below site-packages one file of a wheel needs, with its bytecode."""
    path = PurePosixPath(cache_from_source(name) if name.endswith(".py") else name)
    return max(len(str(path)), len(str(path.parent)) + _FOLDER_RESERVE)


def main() -> None:
    """Download the wheels that the table lacks, and write it again."""
    known = json.loads(TABLE.read_bytes()) if TABLE.exists() else {}
    pins = all_pins()
    for pin in pins.keys() - known.keys():
        with tempfile.TemporaryDirectory() as folder:
            options = download_options("windows-x64", pins[pin])
            run(sys.executable, "-m", "pip", "download", "--quiet", "--dest", folder, *options, pin)
            with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
                known[pin] = max(path_length(name) for name in wheel.namelist() if not name.endswith("/"))
    TABLE.write_text(json.dumps({pin: known[pin] for pin in sorted(pins)}, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
