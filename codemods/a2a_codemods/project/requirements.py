"""Raises the a2a-sdk requirement to 1.x, and finds what else holds the SDK below it."""

import functools
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from a2a_codemods.findings import Finding, Outcome
from a2a_codemods.rewrite.rule import Rule

RULE = Rule(
    id="requirements",
    reason="""
        The a2a-sdk requirement is raised, with its extras and markers kept, in pyproject.toml,
        requirements files, setup.py, setup.cfg, Pipfile and inline script metadata.
    """,
    before="""
        # /// script
        # dependencies = ["a2a-sdk[http-server]>=0.3.4,<0.4"]
        # ///
    """,
    after="""
        # /// script
        # dependencies = ["a2a-sdk[http-server]>=1.4.1,<2"]
        # ///
    """,
)
# Migrated code is tested on this version, and uses names that 1.0.0 lacks.
VERSION = "1.4.1"

# Packages that came with 0.3, and that 1.x leaves to the project.
ONCE_INSTALLED = ("fastapi", "httpx_sse")

SDK_NAME = r"a2a[-_.]sdk"
_CLAUSE = r"(?:[<>=!~]=?=?)[ \t]*[\w.*+!]+"
_REQUIREMENT = re.compile(
    rf"""(?:^[ \t-]*|["']){SDK_NAME}(?:[ \t]*\[[^\]]*\])?(?![\w-])"""
    rf"(?P<version>(?:[ \t]*\(?{_CLAUSE}(?:[ \t]*,[ \t]*{_CLAUSE})*\)?)?)"
    r"""(?=[ \t]*(?:["';#@\\\r]|$))""",
    re.IGNORECASE,
)
# Poetry and Pipenv: `a2a-sdk = "^0.3"` or `a2a-sdk = {version = "^0.3", extras = [...]}`.
_TABLE_ENTRY = re.compile(
    rf"""^[ \t]*"?{SDK_NAME}"?[ \t]*=[ \t]*(?:\{{.*?version[ \t]*=[ \t]*)?"""
    r"""["'](?P<version>[^"']*)["']""",
    re.IGNORECASE,
)
_SERVER_EXTRA = re.compile(r"""(["']?)http-server\1(?=\s*[],])""")
_SCRIPT_METADATA = re.compile(r"(?ms)^# /// script\r?$.*?^# ///\r?$")


def declares_dependencies(path: Path) -> bool:
    if path.name in ("pyproject.toml", "setup.cfg", "Pipfile"):
        return True
    in_name = re.search("requirements|constraints", path.name) or path.parent.name == "requirements"
    return path.suffix in (".txt", ".in") and bool(in_name)


def names_the_sdk(text: str) -> bool:
    return "a2a" in text.lower() and re.search(SDK_NAME, text, re.IGNORECASE) is not None


def update(path: Path, text: str, imported: Collection[str]) -> tuple[str, list[Finding]]:
    """The text with each 0.3 requirement raised, and all else as it was.

    `imported` holds those of the `ONCE_INSTALLED` packages that the project's code imports.
    """
    lines, findings = text.split("\n"), []
    undeclared = [name for name in imported if not re.search(name.replace("_", "[-_]"), text)]
    for number in _declaring_lines(path, text):
        line = lines[number]
        match = _TABLE_ENTRY.search(line) or _REQUIREMENT.search(line)
        if not match or _is_on_1_x(match["version"]):
            continue
        report = functools.partial(Finding, number + 1, RULE.id)
        if line[match.end() :].strip().startswith(("@", "\\")):
            advice = f"this is fixed to a URL or to hashes; point it at {VERSION} or later"
            findings.append(report(Outcome.MANUAL, advice))
            continue
        is_pinned = re.fullmatch(r"[ (]*(==)? *[\d.]+\)?", match["version"])
        wanted = f"=={VERSION}" if is_pinned else f">={VERSION},<2"
        line = line[: match.start("version")] + wanted + line[match.end("version") :]
        lines[number] = (
            _SERVER_EXTRA.sub(r"\1fastapi\1,\g<0>", line) if "fastapi" in undeclared else line
        )
        findings.append(report(Outcome.REWRITTEN))
        if "httpx_sse" in undeclared:
            advice = "a2a-sdk no longer installs httpx-sse, which this project imports; add it"
            findings.append(report(Outcome.MANUAL, advice))
    return "\n".join(lines), findings


def _declaring_lines(path: Path, text: str) -> Iterable[int]:
    """The indexes of the lines that can hold a requirement. In a script, only its metadata can."""
    if path.suffix == ".py" and path.name != "setup.py":
        block = _SCRIPT_METADATA.search(text)
        return range(*(text.count("\n", 0, offset) for offset in block.span())) if block else ()
    others = ("#", "keywords", "name")
    return (i for i, line in enumerate(text.split("\n")) if not line.lstrip().startswith(others))


def _is_on_1_x(version: str) -> bool:
    lowest = re.search(
        r"(?:^|[>=~^]=?)\s*(\d+)", version.strip(" ()").replace("<=", "<").replace("!=", "<")
    )
    return lowest is not None and int(lowest[1]) >= 1
