"""How many of a published project's own tests pass on a2a-sdk 1.x after the codemod.

The score is the share won back between a floor and the count on 0.3. Needs Linux: the tests run
in a network namespace with only loopback. Environments are built with uv if it is on PATH.
"""

import argparse
import email
import hashlib
import os
import shutil
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from filelock import FileLock
from packaging.requirements import Requirement

from benchmarks import published
from tests.environments import NEW_SDK, OLD_SDK

LOOPBACK_ONLY = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
PYTEST_FLAGS = ["-o", "addopts=", "--continue-on-collection-errors", "--tb=native", "--timeout=10"]


@dataclass(frozen=True)
class Project:
    name: str
    version: str
    tests: tuple[str, ...] = ("tests",)
    extras: tuple[str, ...] = ()
    test_requirements: tuple[str, ...] = ()
    python: tuple[int, int] = (3, 10)
    # Passes on 1.4.1 with the missing imports faked. Without it the unmigrated count is the floor.
    floor: int | None = None


PROJECTS = [
    Project(
        "strands-agents",
        "1.35.0",
        tests=("tests/strands/multiagent/a2a", "tests/strands/agent/test_a2a_agent.py"),
        extras=("a2a",),
        test_requirements=("moto<6",),
        floor=40,
    ),
    Project(
        "a2a-lite",
        "0.3.9",
        tests=("tests", "--ignore=tests/test_cli.py"),
        floor=440,
    ),
    Project("langgraph-a2a-server", "0.1.6", floor=15),
    Project(
        "a2a-langchain-adapters",
        "0.1.0",
        tests=("tests", "-k", "not test_unhealthy"),
        python=(3, 12),
    ),
]

# No rule was written from these before their first scores, which docs/codemods.md records.
HELD_OUT = [
    Project("a2a-smol-adapter", "0.1.0", test_requirements=("pytest-httpx",)),
    Project("a2a-utils", "0.5.0", python=(3, 13)),
    Project("codex-a2a-server", "0.2.1", python=(3, 11)),
    Project("langgraph-a2a-client", "0.1.5"),
    Project("a2a-redis", "0.2.1", python=(3, 11), test_requirements=("fakeredis",)),
    Project(
        "strands-agents-tools",
        "0.2.19",
        tests=("tests/test_a2a_client.py", "--noconftest"),
        extras=("a2a-client", "a2a_client"),
    ),
    Project("compass-a2a", "0.1.2", python=(3, 13)),
    Project(
        "bedrock-agentcore",
        "1.6.0",
        tests=(
            "tests/integration/runtime/test_a2a_integration.py",
            "tests/bedrock_agentcore/runtime/test_a2a.py",
        ),
        python=(3, 13),
    ),
]


@dataclass(frozen=True)
class Result:
    project: Project
    before: int
    floor: int
    after: int
    todos: int
    crashed: bool

    @property
    def score(self) -> float:
        lost = self.before - self.floor
        if lost <= 0:
            sys.exit(f"{self.project.name}: nothing to win back; read its log for {OLD_SDK}")
        return min(max((self.after - self.floor) / lost, 0), 1)


def find_python(minimum: tuple[int, int], offered: list[str]) -> str:
    on_path = [f"python3.{minor}" for minor in range(minimum[1], 20)]
    probe = f"import sys; sys.exit(sys.version_info < {minimum})"
    for python in filter(None, map(shutil.which, [sys.executable, *offered, *on_path])):
        if subprocess.run([python, "-c", probe], capture_output=True).returncode == 0:
            return python
    sys.exit(f"no Python {minimum[0]}.{minimum[1]} or later on PATH: name one with --python")


def requirements(project: Project, source: Path, sdk: str) -> list[str]:
    """What the project declares, with its own pin of the SDK replaced."""
    metadata = email.message_from_bytes((source / "PKG-INFO").read_bytes())
    wanted = ["pytest", "pytest-asyncio", "pytest-timeout", *project.test_requirements]
    sdk_extras = {"http-server"}
    for requirement in map(Requirement, metadata.get_all("Requires-Dist", [])):
        marker, requirement.marker = requirement.marker, None
        if marker and not any(marker.evaluate({"extra": e}) for e in ("", *project.extras)):
            continue
        if requirement.name == "a2a-sdk":
            sdk_extras |= requirement.extras
        else:
            wanted.append(str(requirement))
    return [*wanted, f"a2a-sdk[{','.join(sorted(sdk_extras))}]=={sdk}"]


def environment(project: Project, source: Path, sdk: str, options: argparse.Namespace) -> Path:
    wanted = requirements(project, source, sdk)
    recipe = hashlib.sha256(repr((project.python, wanted)).encode()).hexdigest()[:8]
    home: Path = options.work / "environments" / f"{project.name}-{sdk}-{recipe}"
    python = home / "bin" / "python"
    home.parent.mkdir(exist_ok=True)
    with FileLock(f"{home}.lock"):
        if not (home / "ready").exists():
            print(f"installing {project.name} with a2a-sdk {sdk}", file=sys.stderr)
            base = find_python(project.python, options.python)
            subprocess.run([base, "-m", "venv", "--clear", "--without-pip", home], check=True)
            if shutil.which("uv"):
                install = ["uv", "pip", "install", "--python", str(python)]
            else:
                install = [sys.executable, "-m", "pip", "--python", str(python), "install"]
            subprocess.run([*install, "--quiet", *wanted], check=True)
            (home / "ready").touch()
    return python


def run_tests(project: Project, python: Path, copy: Path, report: Path) -> None:
    print(f"testing {copy}", file=sys.stderr)
    report.unlink(missing_ok=True)
    pytest = [str(python), "-m", "pytest", *PYTEST_FLAGS, f"--junit-xml={report}", *project.tests]
    # A bare environment keeps the caller's keys and proxies away from a stranger's tests.
    variables = {"PATH": os.environ["PATH"], "HOME": str(copy), "PYTHONPATH": "src"}
    with Path(f"{copy}.log").open("wb") as log:
        command = [*LOOPBACK_ONLY, *pytest]
        subprocess.run(command, cwd=copy, env=variables, stdout=log, stderr=subprocess.STDOUT)


def count_passed(report: Path) -> int:
    if not report.exists():  # A conftest.py that fails to import stops pytest before any report.
        return 0
    cases = ElementTree.parse(report).iter("testcase")
    return sum(all(e.tag not in {"failure", "error", "skipped"} for e in case) for case in cases)


def measure(project: Project, options: argparse.Namespace) -> Result:
    source = published.sdist(project.name, project.version, options.work)
    runs: Path = options.work / "projects" / project.name
    runs.mkdir(parents=True, exist_ok=True)

    def unmigrated(sdk: str) -> int:
        python = environment(project, source, sdk, options)
        recipe = hashlib.sha256(repr((project, python)).encode()).hexdigest()[:8]
        report = runs / f"unmigrated-{sdk}-{recipe}.xml"
        if options.remeasure or not report.exists():
            copy = published.fresh_copy(source, runs / f"unmigrated-{sdk}")
            run_tests(project, python, copy, report)
        return count_passed(report)

    with FileLock(f"{runs}.lock"):
        before = unmigrated(OLD_SDK)
        floor = unmigrated(NEW_SDK) if project.floor is None else project.floor
        copy = published.fresh_copy(source, runs / "migrated")
        finished = published.run_codemod(options.codemod, copy, runs / "codemod.log")
        report = runs / "migrated.xml"
        run_tests(project, environment(project, source, NEW_SDK, options), copy, report)
        after = count_passed(report)
        return Result(project, before, floor, after, published.count_todos(copy), not finished)


def print_results(title: str, results: list[Result]) -> None:
    print(f"\n{title}\n")
    published.print_table(
        ["Project", f"Pass on {OLD_SDK}", "Floor", f"Migrated, on {NEW_SDK}", "TODOs", "Score"],
        [
            [
                f"{r.project.name} {r.project.version}",
                r.before,
                f"{r.floor}*" if r.project.floor is None else r.floor,
                r.after,
                r.todos,
                f"{r.score:.0%}" + (" (the codemod crashed)" if r.crashed else ""),
            ]
            for r in results
        ],
    )
    print(f"\nMean score: {statistics.mean(r.score for r in results):.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="PROJECT", help="measure only these")
    parser.add_argument("--held-out", action="store_true", help="add the held-out projects")
    parser.add_argument("--remeasure", action="store_true", help="run the unmigrated tests again")
    parser.add_argument(
        "--python",
        action="append",
        default=[],
        help="an interpreter for projects that need a newer one than this; may be repeated",
    )
    published.add_common_options(parser)
    options = parser.parse_args()
    known = [project.name for project in PROJECTS + HELD_OUT]
    if unknown := set(options.names).difference(known):
        parser.error(f"unknown: {', '.join(sorted(unknown))}; choose from {', '.join(known)}")
    if subprocess.run([*LOOPBACK_ONLY, "true"]).returncode:
        sys.exit("cannot create a network namespace, and will not run the tests without one")

    names = options.names or (known if options.held_out else [p.name for p in PROJECTS])
    for title, group in {"Projects": PROJECTS, "Held out": HELD_OUT}.items():
        if results := [measure(project, options) for project in group if project.name in names]:
            print_results(title, results)
    print(f"\nThe floor is the count on {NEW_SDK} with only the missing imports faked.")
    print("* Measured with nothing changed instead: a lower floor, so an easier score.")
    print(f"Copies and logs: {options.work / 'projects'}")


if __name__ == "__main__":
    main()
