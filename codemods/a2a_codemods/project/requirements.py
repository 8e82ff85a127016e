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
# The second came with no extra, so its users may not know that they never asked for it.
UNASKED = "httpx_sse"
ONCE_INSTALLED = ("fastapi", UNASKED)

SDK_NAME = r"a2a[-_.]sdk"
# It starts at the digit, as a plain first character is far quicker to search for.
_SDK_IN_ANY_CASE = re.compile(rf"2(?i:a[-_.]sdk(?<={SDK_NAME}))")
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
_TABLE = re.compile(r"^(?:# )?\[.*\]", re.MULTILINE)
_KEY = re.compile(r"""^(?:# )?[ \t]*["']?[\w.-]+["']?[ \t]*=(?!=)""", re.MULTILINE)
_OF_DEPENDENCIES = re.compile(r"dependencies|dependency-groups|require|(req|dep)s\b", re.IGNORECASE)
_KEYED_FILES = ("pyproject.toml", "setup.cfg", "setup.py")
_INSTALL = re.compile(r"\b(?:(?:pip3?|conda|mamba) +install|uv +add)\b(?:.*\\\n)*.*")
_ARGUMENT = re.compile(
    rf"""(?<=\s)(?P<quote>["']?)(?P<name>{SDK_NAME}(?:\[[^\]]*\])?)"""
    rf"(?P<version>(?:(?: (?=[<>=!~]=))?{_CLAUSE}(?: *, *{_CLAUSE})*)?)(?P=quote)(?!\S)",
    re.IGNORECASE,
)
_LOCK_FILES = ("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "pylock.toml")
_LOCKED_AT_0_X = re.compile(
    rf'^name = "{SDK_NAME}"\s+version = "0\.|"{SDK_NAME}": \{{[^}}]*"version": "==0\.', re.MULTILINE
)


def declares_dependencies(path: Path) -> bool:
    if path.name in ("pyproject.toml", "setup.cfg", "Pipfile", *_LOCK_FILES):
        return True
    if path.suffix in (".yml", ".yaml"):
        return path.name.startswith("environment")
    in_name = re.search("requirements|constraints", path.name) or path.parent.name == "requirements"
    return path.suffix in (".txt", ".in") and bool(in_name)


def names_the_sdk(text: str) -> bool:
    return _SDK_IN_ANY_CASE.search(text) is not None


def update(path: Path, text: str, imported: Collection[str]) -> tuple[str, list[Finding]]:
    """The text with each 0.3 requirement raised, and all else as it was.

    `imported` holds those of the `ONCE_INSTALLED` packages that the project's code imports.
    """
    if path.name in _LOCK_FILES:
        advice = "this locks a2a-sdk below 1.0; regenerate it"
        locked = (_line_of(match) for match in _LOCKED_AT_0_X.finditer(text))
        return text, [Finding(number, RULE.id, Outcome.MANUAL, advice) for number in locked]
    lines, findings = text.split("\n"), []
    undeclared = [name for name in imported if not re.search(name.replace("_", "[-_]"), text)]
    for number in _declaring_lines(path, text):
        line = lines[number]
        match = _TABLE_ENTRY.search(line) or _REQUIREMENT.search(line)
        if not match or _is_on_1_x(match["version"]):
            continue
        # A name with no version may be a keyword or a tool's setting.
        is_ambiguous = match.re is _TABLE_ENTRY or not match["version"]
        is_keyed = path.name in _KEYED_FILES or _is_script(path, text)
        above = "\n".join([*lines[:number], line[: match.start("version")]])
        if is_ambiguous and is_keyed and not _ends_among_dependencies(above):
            continue
        report = functools.partial(Finding, number + 1, RULE.id)
        if line[match.end() :].strip().startswith(("@", "\\")):
            advice = f"this is fixed to a URL or to hashes; point it at {VERSION} or later"
            findings.append(report(Outcome.MANUAL, advice))
            continue
        wanted = _raised(match["version"])
        line = line[: match.start("version")] + wanted + line[match.end("version") :]
        lines[number] = (
            _SERVER_EXTRA.sub(r"\1fastapi\1,\g<0>", line) if "fastapi" in undeclared else line
        )
        findings.append(report(Outcome.REWRITTEN))
        if UNASKED in undeclared:
            advice = "a2a-sdk no longer installs httpx-sse, which this project imports; add it"
            findings.append(report(Outcome.MANUAL, advice))
    return "\n".join(lines), findings


def no_longer_installed(source: str) -> list[Finding]:
    """For migrated code with no dependency file, in which these could be added."""
    advice = "a2a-sdk no longer installs {}; install it yourself"
    return [
        Finding(number, RULE.id, Outcome.DIFFERS, advice.format(name))
        for number, line in enumerate(source.split("\n"), 1)
        for name in ONCE_INSTALLED
        if line.split()[:2] in (["import", name], ["from", name])
    ]


def update_commands(text: str) -> tuple[str, list[Finding]]:
    """The text with the SDK raised in each shell command that installs it."""
    findings = []
    commands = [command.span() for command in _INSTALL.finditer(text)]

    def raised(argument: re.Match[str]) -> str:
        is_installed = any(start < argument.start() < end for start, end in commands)
        if not is_installed or _is_on_1_x(argument["version"]):
            return argument[0]
        findings.append(Finding(_line_of(argument), RULE.id, Outcome.REWRITTEN))
        wanted = _raised(argument["version"])
        # A shell takes a bare `<` for a redirection.
        quote = argument["quote"] or '"' * ("<" in wanted)
        return f"{quote}{argument['name']}{wanted}{quote}"

    return _ARGUMENT.sub(raised, text), findings


def _line_of(match: re.Match[str]) -> int:
    return match.string.count("\n", 0, match.start()) + 1


def _raised(version: str) -> str:
    is_pinned = re.fullmatch(r"[ (]*(==)? *[\d.]+\)?", version)
    return f"=={VERSION}" if is_pinned else f">={VERSION},<2"


def _ends_among_dependencies(text: str) -> bool:
    """Whether the table, the key or the line that is open at the end of a text lists them."""
    around = [*_TABLE.findall(text)[-1:], *_KEY.findall(text)[-1:], text.rpartition("\n")[2]]
    return any(map(_OF_DEPENDENCIES.search, around))


def _is_script(path: Path, text: str) -> bool:
    is_python = path.suffix.startswith(".py") or text.startswith("#!")
    return is_python and path.name != "setup.py"


def _declaring_lines(path: Path, text: str) -> Iterable[int]:
    """The indexes of the lines that can hold a requirement. In a script, only its metadata can."""
    if _is_script(path, text):
        block = _SCRIPT_METADATA.search(text)
        return range(*(text.count("\n", 0, offset) for offset in block.span())) if block else ()
    others = ("#", "keywords", "name")
    return (i for i, line in enumerate(text.split("\n")) if not line.lstrip().startswith(others))


def _is_on_1_x(version: str) -> bool:
    lowest = re.search(
        r"(?:^|[>=~^]=?)\s*(\d+)", version.strip(" ()").replace("<=", "<").replace("!=", "<")
    )
    return lowest is not None and int(lowest[1]) >= 1
