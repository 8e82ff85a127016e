"""Disguises the IPython syntax in a cell as Python, and takes the disguise off."""

import re
import textwrap

from a2a_codemods.findings import Finding, Outcome

RULE_ID = "notebooks"
_HIDDEN = "__ipython__()  # "
_CONTINUED = "# __ipython__ "
_MAGIC = re.compile(
    r"^([ \t]*)((?:(?:\w+ *= *)?[%!][\w%./]|pip install )(?:.*\\\n)*.*|[\w.]+\?\??)$", re.MULTILINE
)
# These run the rest of their line as Python, which becomes a block so that it is migrated.
_TIMED = re.compile(
    r"^([ \t]*)(\w+ *= *)?(%(?:time|timeit|prun|memit) +(?:-[nrpl] *\d+ +|-[a-z]+ +)*)"
    r"([^\s%!-].*)$",
    re.MULTILINE,
)
_TIMED_BLOCK = re.compile(
    r"^([ \t]*)if __timed__:  # (\w+ *= *)?(%.*)((?:\n+\1[ \t]+\S.*)+)", re.MULTILINE
)
# New imports can land at the very top, but a cell magic has to stay first.
_ABOVE_CELL_MAGIC = re.compile(rf"(?s)\A(.*\bimport .*\n)({re.escape(_HIDDEN)}%%[^\n]*\n)")
_UNTIMED = Finding(
    0, RULE_ID, Outcome.DIFFERS, "this is no longer timed, as it takes several lines"
)


def hide(cell: str) -> str:
    cell = _TIMED.sub(r"\1if __timed__:  # \2\3\n\1    \2\4", cell)
    return _MAGIC.sub(lambda m: m[1] + _HIDDEN + m[2].replace("\n", f"\n{_CONTINUED}"), cell)


def has_python(code: str) -> bool:
    return any(not line.startswith((_HIDDEN, "#")) for line in code.split("\n") if line.strip())


def restore(code: str) -> str:
    code = _ABOVE_CELL_MAGIC.sub(r"\2\1", code)
    return _TIMED_BLOCK.sub(_timed_line, code).replace(_HIDDEN, "").replace(_CONTINUED, "")


def _timed_line(block: re.Match[str]) -> str:
    indent, target, magic, body = block.groups("")
    *above, last = textwrap.dedent(body).strip().split("\n")
    if last.startswith(target) and all(line.startswith("#") for line in above):
        lines = [*above, target + magic + last.removeprefix(target)]
    else:
        lines = [_UNTIMED.comment, *above, last]
    return textwrap.indent("\n".join(lines), indent)
