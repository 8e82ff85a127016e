"""What a rule is made of."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar

import libcst as cst

if TYPE_CHECKING:
    from a2a_codemods.rewrite.file import File

# Source text, written as if it began at the left margin; or nodes, for a compound statement.
# None leaves the node to the rules that follow.
Replacement: TypeAlias = str | cst.CSTNode | Sequence[cst.CSTNode] | None
Handler: TypeAlias = Callable[[Any, "File"], Replacement]
SomeHandler = TypeVar("SomeHandler", bound=Handler)


class Registered(NamedTuple):
    node_types: tuple[type, ...]
    handler: Handler
    anywhere: bool


@dataclass(eq=False)
class Rule:
    """One kind of change. Its example is shown in the reference and runs as a test."""

    id: str
    reason: str
    before: str
    after: str
    handlers: list[Registered] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.reason = " ".join(self.reason.split())
        self.before = textwrap.dedent(self.before).strip() + "\n"
        self.after = textwrap.dedent(self.after).strip() + "\n"

    def on(self, *node_types: type, anywhere: bool = False) -> Callable[[SomeHandler], SomeHandler]:
        """Register a function to be asked about the nodes of these classes.

        It is asked only about those that are or hold something of A2A's, unless `anywhere`.
        """

        def register(handler: SomeHandler) -> SomeHandler:
            self.handlers.append(Registered(node_types, handler, anywhere))
            return handler

        return register
