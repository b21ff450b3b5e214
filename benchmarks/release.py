"""Measure this checkout beside the release, in one run, and print both figures with their ratio.

Run ``python -m benchmarks.release [--release PATH] [--rounds N] [ROW ...]``.

A row is a module ``benchmarks/release_<row>.py`` with a function ``measure() -> dict[str, float]``, which
maps labels, with their units, to figures. Less is better, except for the labels in its ``MORE_IS_BETTER``.
It runs in a fresh process for each tree, on one thread. That tree is the working directory and all of
``PYTHONPATH``, so a server that the row starts is the tree's too; ``benchmarks`` is always this checkout's.
The trees take turns, and each figure is the best of the rounds.
"""

import argparse
import importlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

import benchmarks
from benchmarks.reporting import header, row

RELEASE = "3d70318"
HERE = Path(__file__).resolve().parent
ROWS = sorted(path.stem.removeprefix("release_") for path in HERE.glob("release_*.py"))


@contextmanager
def release_tree(path: Path | None) -> Iterator[Path]:
    """The given checkout of the release, or else a temporary one."""
    if path:
        yield path.resolve()
        return
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.run(
            ["git", "archive", RELEASE], cwd=HERE.parent, check=True, capture_output=True
        )
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        yield Path(folder).resolve()


def measure_here(name: str, tree: Path, output: Path) -> None:
    """Make ``tree`` the product of this process, and write one row's figures to ``output``."""
    benchmarks.__path__ = [str(HERE)]
    sys.path[0] = os.environ["PYTHONPATH"] = str(tree)
    os.chdir(tree)
    found = Path(importlib.import_module("cdn_core").__file__ or "").parents[1]
    if found != tree:
        sys.exit(f"{tree} is not a checkout of the project: cdn_core came from {found}.")
    module = importlib.import_module(f"benchmarks.release_{name}")
    more = list(getattr(module, "MORE_IS_BETTER", ()))
    output.write_text(json.dumps({"figures": module.measure(), "more": more}))


def measured(name: str, tree: Path) -> dict[str, Any]:
    """Run `measure_here` in a process of its own."""
    from tests.browser.chromium import on_path  # not above: that process takes `tests` from its tree

    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "figures.json")
        command = [sys.executable, "-m", "benchmarks.release", name, "--measure", str(tree), str(output)]
        if browser := on_path():  # so that the release, which knows only this name, gets the same one
            Path(folder, "chromium").symlink_to(browser)
        path = os.pathsep.join([folder, *os.get_exec_path()])
        settings = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PATH": path}
        subprocess.run(command, cwd=HERE.parent, env=os.environ | settings, check=True, stdout=sys.stderr)
        return json.loads(output.read_text())


def compare(name: str, release: Path, rounds: int) -> None:
    """Print the lines of one row. A figure that only one tree has gets no ratio."""
    runs = [measured(name, tree) for _ in range(rounds) for tree in (release, HERE.parent)]
    for label in dict.fromkeys(label for run in reversed(runs) for label in run["figures"]):
        more = label in runs[-1]["more"]
        found = (
            [run["figures"][label] for run in runs[side::2] if label in run["figures"]] for side in (0, 1)
        )
        old, new = ((max if more else min)(figures, default="") for figures in found)
        row(label, old, new, (new / old if more else old / new) if old and new else "")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join(ROWS)}; by default all")
    parser.add_argument("--release", type=Path, help=f"a checkout of {RELEASE}; by default one is made")
    parser.add_argument("--rounds", type=int, default=1, help="how often each tree is measured")
    parser.add_argument("--measure", type=Path, nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"unknown rows: {', '.join(sorted(unknown))}")
    if arguments.measure:
        return measure_here(arguments.rows[0], *arguments.measure)
    vectors = np.show_config(mode="dicts")["SIMD Extensions"]
    used = " ".join([*vectors["baseline"], *vectors.get("found", ())])
    print(f"{os.cpu_count()} cores; NumPy {np.__version__} with the vector instructions {used}")
    with release_tree(arguments.release) as release:
        header("Work", "Release", "Now", "Times better")
        for name in arguments.rows or ROWS:
            compare(name, release, arguments.rounds)
    return None


if __name__ == "__main__":
    main()
