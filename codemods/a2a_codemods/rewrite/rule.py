"""What a rule is made of."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import libcst as cst

if TYPE_CHECKING:
    from a2a_codemods.rewrite.file import File

# Source text, written as if it began at the left margin; or nodes, for a compound statement.
# None leaves the node to the rules that follow.
Replacement: TypeAlias = str | cst.CSTNode | Sequence[cst.CSTNode] | None
Handler: TypeAlias = Callable[[Any, "File"], Replacement]
SomeHandler = TypeVar("SomeHandler", bound=Handler)


@dataclass(eq=False)
class Rule:
    """One kind of change. Its example is shown in the reference and runs as a test."""

    id: str
    reason: str
    before: str
    after: str
    handlers: list[tuple[tuple[type[cst.CSTNode], ...], Handler]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.reason = " ".join(self.reason.split())
        self.before = textwrap.dedent(self.before).strip() + "\n"
        self.after = textwrap.dedent(self.after).strip() + "\n"

    def on(self, *node_types: type[cst.CSTNode]) -> Callable[[SomeHandler], SomeHandler]:
        """Register a function to be asked about each node of these classes."""

        def register(handler: SomeHandler) -> SomeHandler:
            self.handlers.append((node_types, handler))
            return handler

        return register
