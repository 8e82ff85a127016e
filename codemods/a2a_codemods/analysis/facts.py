"""What the analysis has learnt about a project."""

import contextlib
import functools
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import libcst as cst
from msgspec.structs import replace

from a2a_codemods.analysis.syntax import Index, Node, declared_fields
from a2a_codemods.analysis.values import (
    BASES,
    ITEMS,
    KEYS,
    NONE,
    RETURNS,
    UNKEYED,
    UNKNOWN,
    Box,
    Class,
    Envelope,
    External,
    Function,
    Instance,
    Json,
    Method,
    Plain,
    Scope,
    Sdk,
    SdkName,
    Text,
    Type,
    Unread,
    Wire,
    only,
    pick,
    sdk_names,
    union,
)
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import OLD
from a2a_translator.vocabulary import Operation

Cell = tuple[Hashable, Hashable]
# A cell with this many alternatives belongs to some general utility. It then takes in only
# what concerns A2A, which keeps the analysis of a large project close to linear.
_CROWDED = 24


@dataclass
class ParsedModule:
    tree: cst.Module
    scope: Scope
    index: Index

    def nodes(self, node_type: type[Node]) -> list[Node]:
        return self.index.find(self.tree, node_type)


class Slot(NamedTuple):
    """The SDK field or parameter that a value is given to."""

    owner: str
    name: str
    type: str


class Request(NamedTuple):
    """A hand-written HTTP call to an agent. A card fetch has no operations."""

    operations: frozenset[Operation]
    rest: bool
    url: Type
    body: Type


class Facts:
    """Types of expressions, and the cells through which types flow between functions.

    A cell only ever grows. When it does, each scope that read it is queued to be analysed again,
    so the analysis ends when the queue is empty.
    """

    def __init__(self, *, keeps_envelopes: bool = False) -> None:
        self.keeps_envelopes = keeps_envelopes
        self.index = Index()
        self.modules: dict[Path, ParsedModule] = {}
        self.scopes: dict[cst.CSTNode, Scope] = {}
        self.types: dict[Any, Type] = {}
        self.slots: dict[cst.CSTNode, Slot] = {}
        # The parameter or field in the project that each argument is given to.
        self.parameters: dict[cst.CSTNode, cst.Param | cst.AnnAssign] = {}
        # The `*args` in the project that each surplus argument is gathered into.
        self.variadic: dict[cst.CSTNode, cst.Param] = {}
        self.requests: dict[cst.Call, Request] = {}
        # The expression inside each quoted annotation.
        self.quoted: dict[cst.CSTNode, cst.BaseExpression] = {}
        # Dicts that the program looks into again, and the keys that it reads; None for any.
        self.read_back: dict[Box, set[str | int | None]] = defaultdict(set)
        # The first name of each absolute import that stays within the project.
        self.own_packages: set[str] = set()
        # Module members that some other module imports.
        self.imported: set[tuple[Path, str]] = set()
        # Attributes that are being migrated under an isinstance test, so are surely the SDK's.
        self.guarded: set[cst.CSTNode] = set()
        # The calls whose function is unknown, or a library's that is not modelled.
        self.unfollowed: set[cst.Call] = set()
        # Expressions whose class an isinstance test, or the like, has settled.
        self.tested: set[cst.CSTNode] = set()
        # What else a parameter, an assigned variable or a path is taken to get; see `widening`.
        self.widened: dict[cst.CSTNode, Type] = {}
        # The attributes that each function assigns to, once it is called.
        self.assigned: dict[Scope, set[str]] = {}
        # Where each name is spelled, once `certainty` has needed to know.
        self.mentions: dict[str, list[cst.CSTNode]] | None = None
        # Whether the log goes to standard output, and so is part of what the program prints.
        self.prints_its_log = False
        # Set once flow alone has nothing more to tell; see `deductions`.
        self.deducing = False
        self.sdk_types: dict[str, Type] = {}
        self.queue: dict[Scope, None] = {}
        self.current: Scope | None = None
        self._cells: dict[Cell, Type] = {}
        self._keys: dict[Box, dict[str | int, None]] = defaultdict(dict)
        self._readers: dict[Cell, dict[Scope, None]] = defaultdict(dict)

    def read(self, holder: Hashable, key: Hashable) -> Type:
        cell = holder, key
        if self.current:
            self._readers[cell][self.current] = None
        return self._cells.get(cell, UNKNOWN)

    def write(self, holder: Hashable, key: Hashable, type_: Type) -> None:
        known = self._cells.get((holder, key), UNKNOWN)
        if len(known) >= _CROWDED:
            # JSON has a value for each origin, so only the first at each depth is let in.
            depths = {value.nested for value in pick(known, Json)}
            type_ = frozenset(
                value
                for value in type_
                if isinstance(value, Sdk | Wire | Text | Plain | Envelope)
                or (isinstance(value, Json) and value.nested not in depths)
            )
        if not type_ <= known:
            self._cells[holder, key] = known | type_
            self.queue.update(self._readers.pop((holder, key), ()))

    def kept(self, type_: Type) -> Type:
        """The type, with the SDK's envelopes as the project's own if it keeps them."""
        if not self.keeps_envelopes:
            return type_
        return frozenset(
            Envelope(value.name, isinstance(value, SdkName))
            if isinstance(value, Sdk | SdkName) and value.name in changes.JSON_RPC
            else value
            for value in type_
        )

    def forget(self, stale: Type) -> None:
        """Once the analysis is over, drop the values that stood in for what is now known."""
        for table in (self.types, self._cells) if stale else ():
            table.update({key: t - stale for key, t in table.items() if not stale.isdisjoint(t)})

    def box(self, kind: str, origin: Hashable, items: Type, keys: Type = UNKNOWN) -> Type:
        box = Box(kind, origin)
        self.store(box, None, items)
        self.write(box, KEYS, keys)
        return only(box)

    def parsed(self, origin: Hashable) -> Type:
        """JSON from some other source. Any piece of it is again such JSON."""
        return self.box("parsed", origin, only(Box("parsed", origin)))

    def store(self, box: Box, key: str | int | None, type_: Type) -> None:
        self.write(box, ITEMS, type_)
        if key is not None:
            self._keys[box][key] = None
        self.write(box, UNKEYED if key is None else key, type_)

    def load(self, box: Box, key: str | int | None = None) -> Type:
        self.read_back[box].add(key)
        return self.held(box, key)

    def held(self, box: Box, key: str | int | None) -> Type:
        """Like `load`, where the program does not look at the value."""
        if key is None:
            return self.read(box, ITEMS)
        return self.read(box, key) | self.read(box, UNKEYED)

    def keyed(self, box: Box) -> dict[str | int, Type]:
        """What a container holds under each literal key or position."""
        return {key: self.read(box, key) for key in self._keys[box]}

    def iterate(self, type_: Type) -> Type:
        """What a loop over this gives."""
        held = (
            self.read(box, KEYS if box.kind in ("dict", "map") else ITEMS)
            for box in pick(type_, Box)
        )
        return (
            union(held)
            | union(self._own_items(own.scope) for own in pick(type_, Instance))
            | set(pick(type_, Unread))
            | {Sdk(enum.name) for enum in pick(type_, SdkName) if OLD[enum.name].members}
            | {Json(value.origin, nested=True) for value in pick(type_, Json)}
            | {
                replace(wire, shape=wire.shape.removeprefix("[]"))
                for wire in pick(type_, Wire)
                if wire.encoded or wire.shape.startswith("[]") or wire.shape == "Json"
            }
        )

    def provided(self, result: Type) -> Type:
        """What a context manager, a fixture or a dependency gives, by `yield` or by `return`."""
        generators = [box for box in pick(result, Box) if box.kind == "iterator"]
        return result.difference(generators) | union(self.read(box, ITEMS) for box in generators)

    def _own_items(self, cls: Scope) -> Type:
        iterators = pick(self.returned_by(cls, "__iter__", "__aiter__"), Box)
        stepped = self.returned_by(cls, "__next__", "__anext__")
        return self.iterate(only(*iterators)) | stepped | union(self.columns(cls))

    def returned_by(self, cls: Scope, *methods: str) -> Type:
        """What these methods of a project class return."""
        found = union(self.read(scope, name) for scope in self.ancestry(cls) for name in methods)
        return union(self.read(method.scope, RETURNS) for method in pick(found, Function))

    def columns(self, cls: Scope) -> list[Type]:
        """What a NamedTuple holds, in order. Any other class has no columns."""
        if External("typing.NamedTuple") not in self.bases(cls):
            return []
        return [self.read(cls, name) for name in declared_fields(cls.node)]

    def contents(self, type_: Type) -> Type:
        """The type itself and all that its containers hold, however deep."""
        found, pending = set(type_), pick(type_, Box)
        while pending:
            box = pending.pop()
            held = (self.read(box, ITEMS) | self.read(box, KEYS)) - found
            found |= held
            pending += pick(held, Box)
        return frozenset(found)

    def ancestry(self, cls: Scope) -> list[Scope]:
        """A project class, then the project classes that it derives from."""
        found = [cls]
        for scope in found:
            bases = (base.scope for base in pick(self.read(scope, BASES), Class))
            found.extend(base for base in bases if base not in found)
        return found

    def bases(self, cls: Scope) -> Type:
        return union(self.read(scope, BASES) for scope in self.ancestry(cls))

    def sdk_bases(self, cls: Scope) -> list[str]:
        return sorted(base.name for base in pick(self.bases(cls), SdkName))

    def type_of(self, node: cst.CSTNode | None) -> Type:
        return self.types.get(node, UNKNOWN)

    @contextlib.contextmanager
    def assuming(self, node: cst.CSTNode, type_: Type) -> Iterator[None]:
        """Give an expression another type, while code is written for one side of a test of it."""
        before, self.types[node] = self.type_of(node), type_
        yield
        self.types[node] = before

    def classes(self, node: cst.CSTNode | None) -> set[str]:
        """The SDK classes that this expression can be an instance of."""
        return sdk_names(self.types.get(node, UNKNOWN))

    def symbol(self, node: cst.CSTNode | None) -> str:
        """The SDK class, function or constant that this expression names, or ""."""
        return _symbol(self.types.get(node, UNKNOWN))

    def external(self, node: cst.CSTNode | None) -> str:
        """The dotted name of the library function or builtin that this expression is, or ""."""
        return _external(self.types.get(node, UNKNOWN))

    def calls(self, node: cst.CSTNode | None, *dotted: str) -> bool:
        return type(node) is cst.Call and self.external(node.func) in dotted

    def sdk_method(self, call: cst.Call) -> Method | None:
        """The SDK method that `x.name(...)` runs, or the updater's that a variable holds."""
        callee = self.type_of(call.func)
        methods = pick(callee, Method)
        if methods and type(call.func) is not cst.Attribute:
            # The rules for other classes' methods rewrite the receiver too.
            is_sole = len(callee - NONE) == 1 and methods[0].owner == "TaskUpdater"
            return methods[0] if is_sole else None
        return min(methods, key=lambda method: method.owner, default=None)

    def path(self, node: cst.CSTNode) -> Path:
        *_, module = self.index.lineage(node)
        return self.scopes[module].path

    def everywhere(self, node_type: type[Node]) -> Iterator[Node]:
        for module in self.modules.values():
            yield from module.nodes(node_type)


# Every rule asks these about every call, and a project has few distinct answers.
@functools.lru_cache(maxsize=1024)
def _symbol(type_: Type) -> str:
    names = pick(type_, SdkName)
    return names[0].name if len(names) == 1 else ""


@functools.lru_cache(maxsize=1024)
def _external(type_: Type) -> str:
    return min((value.dotted for value in pick(type_, External)), default="")
