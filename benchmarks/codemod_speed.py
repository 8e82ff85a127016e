"""The codemod's CPU time, each row beside its baseline from the same run.

The baseline is what a typical libcst codemod pays before it does anything: one pass that
changes nothing, with scope, qualified-name and position metadata, on the files that mention
a2a. Both sides are whole processes, workers included, and each figure is the best of three.
"""

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import published

PROJECTS = {"strands-agents": "1.35.0", "a2a-lite": "0.3.9", "google-adk": "2.0.0a3"}
PROGRAMS = Path(__file__).parent.parent / "tests" / "codemods" / "programs"

BASELINE = """
import pathlib, sys
import libcst
from libcst import metadata

class Idle(libcst.CSTTransformer):
    METADATA_DEPENDENCIES = (
        metadata.ScopeProvider, metadata.QualifiedNameProvider, metadata.PositionProvider
    )

for path in pathlib.Path(sys.argv[1]).rglob("*.py"):
    if b"a2a" in (source := path.read_bytes()):
        metadata.MetadataWrapper(libcst.parse_module(source)).visit(Idle()).code
"""
CODEMOD = [sys.executable, "-m", "a2a_codemods"]


def cpu_seconds(*command: str | Path) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    def once() -> float:
        before = spent()
        done = subprocess.run(command, capture_output=True)
        if done.returncode not in (0, 1) or b"Traceback" in done.stderr:
            sys.exit(f"{command[-1]}: {done.stdout.decode()[-500:]}{done.stderr.decode()}")
        return spent() - before

    return min(once() for _ in range(3))


def large_tree(folder: Path) -> Path:
    """500,000 lines in 2,000 modules that import one another, and one small A2A program."""
    function = (
        "def step_{0}(rows):\n    kept = [r for r in rows if r.size > {0}]\n    return kept\n\n\n"
    )
    body = "".join(map(function.format, range(50)))
    for number in range(2000):
        package = folder / f"package_{number // 50}"
        package.mkdir(parents=True, exist_ok=True)
        (package / "__init__.py").touch()
        neighbour = f"from package_{number // 100} import module_{number % 50}\n"
        (package / f"module_{number % 50}.py").write_text(neighbour + body)
    shutil.copytree(PROGRAMS / "legacy_send", folder / "agent")
    return folder


def long_file(folder: Path) -> Path:
    """10,000 lines, nearly all of which use the SDK."""
    imports, _, body = (PROGRAMS / "optional_members" / "main.py").read_text().partition("\n\n\n")
    copies = range(10_000 // body.count("\n") + 1)
    folder.mkdir()
    numbered = (
        body.replace("summarise", f"summarise_{n}").replace("main(", f"main_{n}(") for n in copies
    )
    (folder / "main.py").write_text("\n\n\n".join([imports, *numbered]))
    return folder


def main(work: Path = published.WORK) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        trees = {f"{n} {v}": published.sdist(n, v, work) for n, v in PROJECTS.items()}
        trees["500,000 lines, little A2A"] = large_tree(Path(scratch, "large"))
        trees["One file of 10,000 lines"] = long_file(Path(scratch, "long"))
        timings = {
            name: (
                cpu_seconds(sys.executable, "-c", BASELINE, tree),
                cpu_seconds(*CODEMOD, "--check", tree),
            )
            for name, tree in trees.items()
        }
    timings["--help, beside importing libcst"] = (
        cpu_seconds(sys.executable, "-c", "import libcst"),
        cpu_seconds(*CODEMOD, "--help"),
    )
    published.print_table(
        ["Codemod", "Baseline, CPU s", "a2a-codemod, CPU s", "Baseline / a2a-codemod"],
        [
            [name, f"{base:.2f}", f"{own:.2f}", f"{base / own:.1f}x"]
            for name, (base, own) in timings.items()
        ],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--work", type=Path, default=published.WORK, help="where downloads are kept"
    )
    main(parser.parse_args().work)
