"""Run the codemod on large code bases, and check what must hold whatever it rewrites.

No crash, no change on a second run, no new undefined name, and every a2a import either resolves
on 1.x or carries a TODO. Exits with 1 if any check fails.
"""

import argparse
import ast
import difflib
import json
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock

from benchmarks import published
from tests.environments import NEW_SDK, sdk_python

SOURCES = {"a2a-adapter": "0.2.7", "ag2": "0.11.5", "google-adk": "2.0.0a3"}

# Runs beside the new SDK: reads [module, name] pairs and prints those that it does not have.
FIND_MISSING = """
import json, sys

def resolves(module, name):
    try:
        found = __import__(module, fromlist=[name])
    except ImportError as error:
        # A module that is there but wants one of the SDK's extras is no fault of the codemod.
        return (error.name or "").partition(".")[0] != "a2a"
    return name in ("", "*") or hasattr(found, name)

print(json.dumps([pair for pair in json.load(sys.stdin) if not resolves(*pair)]))
"""

Snapshot = dict[Path, bytes]


def snapshot(folder: Path) -> Snapshot:
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def changed(old: Snapshot, new: Snapshot) -> list[Path]:
    return sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path))


def count_edits(old: bytes, new: bytes) -> int:
    """Runs of changed lines, TODO comments aside: a count that does not trust the codemod's own."""
    todo = f"# {published.TODO}".encode()
    lines = [[line.partition(todo)[0].rstrip() for line in t.splitlines()] for t in (old, new)]
    before, after = ([line for line in text if line] for text in lines)
    return sum(
        tag != "equal" for tag, *_ in difflib.SequenceMatcher(a=before, b=after).get_opcodes()
    )


def undefined_names(folder: Path) -> Counter[str]:
    """Ruff's findings, syntax errors included, without the line numbers that a rewrite moves."""
    ruff = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--exit-zero"]
    flags = ["--select=F821", "--target-version=py313", "--output-format=json"]
    output = subprocess.check_output([*ruff, *flags, "--no-respect-gitignore", folder])
    return Counter(
        f"{Path(finding['filename']).relative_to(folder)}: {finding['message']}"
        for finding in json.loads(output)
    )


def has_todo(lines: list[bytes], node: ast.stmt) -> bool:
    """Whether a TODO is inside the statement or among the comments just above it."""
    start = node.lineno - 1
    while start and lines[start - 1].lstrip().startswith(b"#"):
        start -= 1
    return any(published.TODO.encode() in line for line in lines[start : node.end_lineno])


def unflagged_imports(source: bytes) -> Iterator[tuple[int, str, str]]:
    """The line, module and name of each a2a import that has no TODO."""
    lines = source.splitlines()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            pairs = [(alias.name, "") for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            pairs = [(node.module, alias.name) for alias in node.names]
        else:
            continue
        for module, name in pairs:
            if module.partition(".")[0] == "a2a" and not has_todo(lines, node):
                yield node.lineno, module, name


def broken_imports(files: Snapshot) -> list[str]:
    sites: list[tuple[Path, int, str, str]] = []
    for path, source in files.items():
        if path.suffix == ".py" and b"a2a" in source:
            try:
                sites += [(path, *site) for site in unflagged_imports(source)]
            except SyntaxError:
                print(f"imports not checked, this Python cannot parse {path}", file=sys.stderr)
    pairs = json.dumps(sorted({site[2:] for site in sites}))
    command = [sdk_python(NEW_SDK), "-I", "-c", FIND_MISSING]
    missing = json.loads(subprocess.check_output(command, input=pairs, text=True))
    return [
        f"{path}:{line}: {module} {name}"
        for path, line, module, name in sites
        if [module, name] in missing
    ]


def check(source: Path, runs: Path, codemod: str) -> tuple[list[object], dict[str, list[str]]]:
    """The figures for one code base, and its faults by kind."""
    copy = published.fresh_copy(source, runs / "migrated")
    original, undefined_before = snapshot(copy), undefined_names(copy)
    logs = [runs / "codemod.log", runs / "codemod-again.log"]

    started = time.perf_counter()
    finished = [published.run_codemod(codemod, copy, logs[0])]
    seconds = time.perf_counter() - started
    migrated, todos = snapshot(copy), published.count_todos(copy)
    new_undefined = undefined_names(copy) - undefined_before
    finished.append(published.run_codemod(codemod, copy, logs[1]))

    touched = changed(original, migrated)
    edits = sum(count_edits(original.get(p, b""), migrated.get(p, b"")) for p in touched)
    faults = {
        "crash": [f"see {log}" for log, ok in zip(logs, finished, strict=True) if not ok],
        "second run": [str(path) for path in changed(migrated, snapshot(copy))],
        "undefined name": sorted(new_undefined),
        "broken import": broken_imports(migrated),
    }
    return [len(touched), edits, todos, f"{seconds:.1f}"], faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="more code, such as a2a-samples")
    parser.add_argument(
        "--published",
        nargs="*",
        choices=SOURCES,
        default=list(SOURCES),
        help="which published sources to include (default: all; with no name: none)",
    )
    published.add_common_options(parser)
    options = parser.parse_args()
    sources = [published.sdist(name, SOURCES[name], options.work) for name in options.published]
    sources += [folder.resolve() for folder in options.folders]

    rows: list[list[object]] = []
    failed = False
    for source in sources:
        runs = options.work / "breadth" / source.name
        runs.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{runs}.lock"):
            figures, faults = check(source, runs, options.codemod)
        rows.append([source.name, *figures, *map(len, faults.values())])
        report = [f"{source.name}: {kind}: {fault}" for kind in faults for fault in faults[kind]]
        (runs / "faults.txt").write_text("".join(f"{line}\n" for line in report))
        for line in report[:10]:
            print(line)
        failed |= bool(report)

    print()
    figure_names = ["Files changed", "Rewritten (hunks)", "Manual (TODOs)", "Seconds"]
    fault_names = ["Crashes", "Changed again", "New undefined names", "Broken imports"]
    published.print_table(["Source", *figure_names, *fault_names], rows)
    print(f"\nCopies, logs and every fault: {options.work / 'breadth'}")
    sys.exit(failed)


if __name__ == "__main__":
    main()
