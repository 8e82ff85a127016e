"""What the codemods report about each site."""

import enum
import re
from collections.abc import Iterator
from dataclasses import dataclass

TODO = "# TODO(a2a-migrate):"
# The one module that migrated code may gain.
SUPPORT_MODULE = "_a2a_support"
_DIFFERS = "behaviour differs: "
_COMMENT = re.compile(rf"^[ \t]*{re.escape(TODO)} (\S+) ({_DIFFERS})?(.*?)\r?$")


class Outcome(str, enum.Enum):
    REWRITTEN = "rewritten"
    # Runs on 1.x, but cannot behave exactly as it did.
    DIFFERS = "differs"
    MANUAL = "manual"


@dataclass(frozen=True, order=True)
class Finding:
    line: int
    rule: str
    outcome: Outcome
    message: str = ""
    # In a notebook, the number of the cell within which the line is counted.
    cell: int = 0

    @property
    def comment(self) -> str:
        prefix = _DIFFERS if self.outcome is Outcome.DIFFERS else ""
        return f"{TODO} {self.rule} {prefix}{self.message}"


def todos_in(source: str) -> Iterator[Finding]:
    """The findings that stand in a file as comments, whichever run left them."""
    for number, line in enumerate(source.split("\n") if TODO in source else (), 1):
        if match := _COMMENT.match(line):
            outcome = Outcome.DIFFERS if match[2] else Outcome.MANUAL
            yield Finding(number, match[1], outcome, match[3])


class CodemodError(Exception):
    """A file cannot be migrated. The message says why."""
