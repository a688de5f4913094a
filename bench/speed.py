"""`python -m bench.speed [targets] [interfaces] [--device cuda]`: timings, as Markdown tables.

It needs Linux, and `ccx` for the eigenvalues. With CUDA, the tests that compare it with the CPU run first.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .features import arguments

_FEATURES = ["parts", "resample", "prompt", "blend", "export", "surface", "vary", "check", "fix"]


def measured(*command: object) -> tuple[str, float, float]:
    """Run a new Python, and return its output, its seconds, and the peak gigabytes of its largest process."""
    started = time.perf_counter()
    with subprocess.Popen([sys.executable, *map(str, command)], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output, (_, status, usage) = process.stdout.read(), os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return output, time.perf_counter() - started, usage.ru_maxrss / 2**20


def interfaces(folder: Path, device: str, features: list[str], counts: list[int]) -> None:
    """Print the timings of each feature through each interface. Every row runs in new processes."""
    print(
        "| feature | through | cold, s | 1, ms | 10, ms each | 1,000, ms each | peak GB |\n"
        + "|---" * 7
        + "|"
    )
    for feature in features:
        for interface, name in (("python", "Python"), ("blender", "operator")):
            output, _, peak = measured("-m", "bench.features", interface, feature, folder, device, *counts)
            cold, *warm = json.loads(output.rpartition("times")[2].splitlines()[0])
            _row(feature, name, cold, warm, peak)
        commands = {
            count: command for count in counts if (command := arguments(feature, folder, count, device))
        }
        runs = {count: measured("-m", "backend", *command) for count, command in commands.items()}
        each = [seconds / count for count, (_, seconds, _) in runs.items()]
        _row(feature, "command", each[0], [None, *each[1:]], max(peak for *_, peak in runs.values()))


def _row(feature: str, interface: str, cold: float, each: list[float | None], peak: float) -> None:
    cells = ["" if seconds is None else f"{1000 * seconds:,.0f}" for seconds in [*each, None, None][:3]]
    print(f"| {feature} | {interface} | {cold:.1f} | {' | '.join(cells)} | {peak:.2f} |", flush=True)


def main() -> None:
    """Print the chosen tables.

    Nothing heavy is imported, since a child's peak memory includes its parent's.
    """
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["targets", "interfaces"])
    parser.add_argument("--device", default="cpu", choices=("cpu", "cuda"))
    parser.add_argument("--features", nargs="+", default=_FEATURES, choices=_FEATURES)
    parser.add_argument("--quick", action="store_true", help="leave out the runs of 1,000, which take hours")
    options = parser.parse_args()
    if options.device == "cuda":
        subprocess.run([sys.executable, "-m", "pytest", "-q", "-k", "cuda"], check=True)
    if "targets" in options.tables:
        subprocess.run([sys.executable, "-m", "bench.targets", options.device], check=True)
    if "interfaces" in options.tables:
        with tempfile.TemporaryDirectory() as folder:
            measured(
                "-c",
                "import sys, pathlib, bench.features as f; f.write_inputs(pathlib.Path(sys.argv[1]))",
                folder,
            )
            interfaces(
                Path(folder), options.device, options.features, [1, 10] if options.quick else [1, 10, 1000]
            )


if __name__ == "__main__":
    main()
