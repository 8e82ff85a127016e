"""Published projects to run the codemod on. Their code stays outside the repository."""

import argparse
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
from pathlib import Path

import platformdirs
from filelock import FileLock

WORK = platformdirs.user_cache_path("a2a-migrate") / "benchmarks"
TODO = "TODO(a2a-migrate)"


def add_common_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--work",
        type=lambda text: Path(text).resolve(),
        default=WORK,
        help="where downloads, environments, copies and logs are kept (default: %(default)s)",
    )
    parser.add_argument(
        "--codemod",
        default=str(Path(sysconfig.get_path("scripts"), "a2a-codemod")),
        help="the command to measure (default: this environment's a2a-codemod)",
    )


def sdist(name: str, version: str, work: Path) -> Path:
    """The unpacked source distribution, downloaded on first use. Treat it as read-only."""
    source = work / "sources" / f"{name}-{version}"
    source.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{source}.lock"):
        if source.exists():
            return source
        print(f"downloading {name} {version}", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=work) as scratch:
            pip = [sys.executable, "-m", "pip", "download", "--quiet", "--dest", scratch]
            only_source = ["--no-deps", "--no-binary", name, "--ignore-requires-python"]
            subprocess.run([*pip, *only_source, f"{name}=={version}"], check=True)
            [archive] = Path(scratch).iterdir()
            unpacked = Path(scratch, "unpacked")
            with tarfile.open(archive) as tar:
                tar.extractall(unpacked, filter="data")
            [top] = unpacked.iterdir()
            top.rename(source)
    return source


def fresh_copy(source: Path, copy: Path) -> Path:
    if copy.exists():
        shutil.rmtree(copy)
    clutter = shutil.ignore_patterns(".git", ".venv", "node_modules", "__pycache__")
    # Links are followed, or the codemod could write through one into the original.
    return shutil.copytree(source, copy, ignore=clutter, ignore_dangling_symlinks=True)


def run_codemod(command: str, folder: Path, log: Path) -> bool:
    """Rewrite the folder in place, and say whether the codemod ran to its end."""
    with log.open("wb") as output:
        done = subprocess.run([command, folder], stdout=output, stderr=subprocess.STDOUT)
    # Status 1 also means that manual sites remain, so only the output can tell a crash.
    signs = (b"Traceback (most recent call last)", b"a fault in a2a-codemod")
    return done.returncode >= 0 and not any(sign in log.read_bytes() for sign in signs)


def count_todos(folder: Path) -> int:
    files = [*folder.rglob("*.py"), *folder.rglob("*.ipynb")]
    return sum(path.read_bytes().count(TODO.encode()) for path in files)


def print_table(header: list[str], rows: list[list[object]]) -> None:
    """Print Markdown that also lines up in a terminal."""
    cells = [header, *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    for row in cells:
        print("|", " | ".join(map(str.ljust, row, widths)), "|")
