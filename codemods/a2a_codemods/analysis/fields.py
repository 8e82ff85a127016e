"""Which SDK field an attribute expression reads, and what became of it."""

import functools
from dataclasses import dataclass

import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.values import FOREIGN, STANDS_FOR, Instance, Mock, Type, pick, sdk_names
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import OLD, Field


@dataclass(frozen=True)
class Access:
    """A field, with every class that the expression before the dot may be and that has it."""

    owners: frozenset[str]
    name: str

    @property
    def owner(self) -> str:
        """One of the owners; the one whose field may be None, if there is any such."""
        return min(self.owners, key=lambda o: (not OLD[o].fields[self.name].optional, o))

    @property
    def old(self) -> Field:
        return OLD[self.owner].fields[self.name]

    @property
    def new(self) -> Field | None:
        return changes.new_field(self.owner, self.name)

    @property
    def new_name(self) -> str:
        return changes.new_field_name(self.owner, self.name)

    @property
    def on_message(self) -> bool:
        """Whether the field is still there, on a protobuf message."""
        return changes.is_message(self.owner) and self.new is not None

    @property
    def is_struct(self) -> bool:
        return self.old.bare_type == changes.STRUCT_TYPE

    @property
    def is_container(self) -> bool:
        return self.old.type.startswith(("list[", "dict[")) and not self.is_struct

    @property
    def is_submessage(self) -> bool:
        return self.new is not None and self.new.presence and self.new.type != "scalar"

    def is_of(self, owners: str | frozenset[str], *names: str) -> bool:
        wanted = {owners} if isinstance(owners, str) else owners
        return self.name in names and not self.owners.isdisjoint(wanted)


def unwrapped(classes: set[str]) -> set[str]:
    """These classes, with a wrapped part standing also for each kind of part."""
    return classes | set(changes.PART_KINDS) if "Part" in classes else classes


def field_access(facts: Facts, node: cst.CSTNode | None) -> Access | None:
    """The field that an expression reads, unless it may as well read one of the project's own."""
    access = possible_access(facts, node)
    if access and isinstance(node, cst.Attribute) and node not in facts.guarded:
        return None if is_shared(facts, node) else access
    return access


def possible_access(facts: Facts, node: cst.CSTNode | None) -> Access | None:
    if type(node) is not cst.Attribute or not (owner := facts.type_of(node.value)):
        return None
    return _access(owner, node.attr.value)


# Most rules ask this about every attribute.
@functools.lru_cache(maxsize=1024)
def _access(type_: Type, spelling: str) -> Access | None:
    classes = sdk_names(type_)
    if "A2AClientError" in classes:
        # Whoever catches the base class may read what only its subclasses have.
        classes = classes | changes.CLIENT_ERRORS
    found = {owner: OLD[owner].field_named(spelling) for owner in unwrapped(classes)}
    owners = frozenset(owner for owner, name in found.items() if name)
    return Access(owners, found[min(owners)] or "") if owners else None


def is_shared(facts: Facts, node: cst.Attribute) -> bool:
    """Whether an instance of one of the project's classes, with this attribute, can get here."""
    owner = facts.type_of(node.value)
    for mock in pick(owner, Mock):
        # A namespace that stands for no model is one of the project's own records.
        is_own = facts.calls(mock.node, "types.SimpleNamespace") and not facts.read(
            mock, STANDS_FOR
        )
        if is_own and facts.read(mock, node.attr.value):
            return True
    inner = node.value
    if (
        owner >= FOREIGN
        and isinstance(inner, cst.Attribute)
        and possible_access(facts, inner)
        and is_shared(facts, inner)
    ):
        return True
    instances = pick(owner, Instance)
    return any(node.attr.value in s.names for own in instances for s in facts.ancestry(own.scope))
