"""Follows the statements of one scope in order, as its branches and loops would run."""

import functools
from collections.abc import Sequence
from pathlib import Path

import libcst as cst
from libcst.helpers import get_full_name_for_node

from a2a_codemods.analysis import mocks, wire
from a2a_codemods.analysis.annotations import refine, sdk_type
from a2a_codemods.analysis.bindings import bound_name, imported_module, is_shadowed
from a2a_codemods.analysis.expressions import SETTER, Expressions, Modules
from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.narrowing import TESTED, Environment, merge
from a2a_codemods.analysis.records import instance
from a2a_codemods.analysis.syntax import find, key_of, parameters_of, path_of, text_of
from a2a_codemods.analysis.values import (
    BASES,
    COMMAND_CONTEXT,
    DECLARED,
    GIVEN,
    KEYS,
    LOADED,
    NONE,
    REGISTERED,
    RETURNS,
    STARS,
    SUBCLASSES,
    UNKEYED,
    UNKNOWN,
    WRAPPERS,
    Box,
    Class,
    Function,
    Instance,
    Scope,
    Sdk,
    Type,
    Unread,
    boxes,
    has,
    only,
    pick,
    sdk_names,
    union,
)
from a2a_codemods.sdk.facts import OLD


class Statements(Expressions):
    def __init__(self, facts: Facts, modules: Modules, scope: Scope) -> None:
        super().__init__(facts, modules, scope)
        self.reachable = True
        # For each open loop, the states in which `break` and `continue` left its body.
        self.jumps: list[list[Environment | None]] = []

    def run(self) -> None:
        node = self.scope.node
        if isinstance(node, cst.FunctionDef | cst.Lambda):
            self._bind_parameters(node)
        if isinstance(node, cst.Lambda):
            self.facts.write(self.scope, RETURNS, self.evaluate(node.body))
        else:
            self._block(node.body if isinstance(node, cst.Module) else [node.body])

    def _block(self, statements: Sequence[cst.CSTNode]) -> None:
        for statement in statements:
            self._statement(statement)

    def _branch(self, start: Environment, body: cst.CSTNode | None) -> Environment | None:
        """Run a block from the given state, and return the state it ends in, if it does end."""
        self.environment, self.reachable = dict(start), True
        if body:
            self._statement(body)
        return self.environment if self.reachable else None

    def _join(self, *ends: Environment | None) -> None:
        merged = merge(ends)
        self.reachable = merged is not None
        self.environment = self.environment if merged is None else merged

    def _statement(self, node: cst.CSTNode) -> None:
        match node:
            case cst.SimpleStatementLine() | cst.IndentedBlock() | cst.SimpleStatementSuite():
                self._block(node.body)
            case cst.Expr():
                self.evaluate(node.value)
            case cst.Assign():
                type_ = self.evaluate(node.value)
                for target in node.targets:
                    self.assign(target.target, type_, node.value)
            case cst.Assert():
                self.evaluate_within(node)
                self.environment |= self.narrowing.split(node.test)[0]
            case cst.If():
                self.evaluate(node.test)
                start = self.environment
                when_true, when_false = self.narrowing.split(node.test)
                body = self._branch(start | when_true, node.body)
                self._join(body, self._branch(start | when_false, node.orelse))
            case cst.Return():
                self._return(node)
            case cst.FunctionDef():
                self._function(node)
            case cst.Else() | cst.Finally():
                self._statement(node.body)
            case cst.Import() | cst.ImportFrom():
                self._import(node)
            case cst.AnnAssign():
                self._annotated_assignment(node)
            case cst.AugAssign():
                left = self.evaluate(node.target)
                combined = self.combine(node, left, self.evaluate(node.value))
                for box in pick(left, Box):
                    if box.kind in ("list", "set"):
                        self.facts.store(box, None, self.facts.iterate(combined))
                    elif box.kind == "dict":
                        self._merge_into(box, self.facts.type_of(node.value))
                if isinstance(node.target, cst.Name) and not pick(left, Box):
                    self.bind(node.target.value, combined)
            case cst.For() | cst.While():
                self._loop(node)
            case cst.With():
                self._with(node)
            case cst.Try() | cst.TryStar():
                self._try(node)
            case cst.Match():
                self._match(node)
            case cst.ClassDef():
                self._class(node)
            case cst.TypeAlias():
                alias = self.facts.box("alias", node, self.annotations.read(node.value))
                self.bind(node.name.value, alias)
            case cst.Global() | cst.Nonlocal():
                self.scope.borrowed.update(item.name.value for item in node.names)
            case cst.Break() | cst.Continue():
                if self.jumps:
                    self.jumps[-1].append(self.environment)
                self.reachable = False
            case _:
                self.evaluate_within(node)
                self.reachable &= not isinstance(node, cst.Raise)

    def _merge_into(self, table: Box, source: Type) -> None:
        """`table |= source`, which keeps what is known of each literal key."""
        others = boxes(source, "dict")
        for other in others:
            self.facts.write(table, KEYS, self.facts.read(other, KEYS))
            self.facts.store(table, None, self.facts.read(other, UNKEYED))
            for key, held in self.facts.keyed(other).items():
                self.facts.store(table, key, held)
        self.calls.library.update(table, source.difference(others))

    def _return(self, node: cst.Return) -> None:
        type_ = self.evaluate(node.value) if node.value else NONE
        declared = self.facts.read(self.scope, DECLARED)
        self.facts.write(self.scope, RETURNS, refine(declared, type_))
        mocks.expect(self.facts, type_, declared)
        self.reachable = False

    def _annotated_assignment(self, node: cst.AnnAssign) -> None:
        declared = self.annotations.read(node.annotation.annotation)
        self.facts.write(node, DECLARED, declared)
        for generic in find(node.annotation, cst.Subscript):
            self.calls.load_generic(self.facts.type_of(generic.value), generic)
        if self.scope.is_class and has(self.facts.contents(declared), Sdk):
            # A base class may make this a pydantic field.
            for base in pick(self.facts.bases(self.scope), Unread):
                self.modules.load(base.path)
        actual = self.evaluate(node.value) if node.value else UNKNOWN
        type_ = refine(declared, actual)
        self.assign(node.target, type_, node.value)
        if actual and not actual >= NONE and isinstance(node.target, cst.Name):
            self.environment[node.target.value] = type_ - NONE

    def _loop(self, node: cst.For | cst.While) -> None:
        items = self.facts.iterate(self.evaluate(node.iter)) if isinstance(node, cst.For) else None
        start = self.environment
        self.jumps.append([])
        # The second pass sees what the first assigned.
        for _ in range(2):
            self.environment = dict(start)
            if isinstance(node, cst.For):
                self.assign(node.target, items or UNKNOWN)
            else:
                self.evaluate(node.test)
                self.environment |= self.narrowing.split(node.test)[0]
            end = self._branch(self.environment, node.body)
            previous, start = start, merge([start, end, *self.jumps[-1]]) or start
            if all(start.get(name) == type_ for name, type_ in previous.items()):
                break
        jumped = self.jumps.pop()
        self._join(self._branch(start, node.orelse), *jumped)

    def _with(self, node: cst.With) -> None:
        for item in node.items:
            manager = self.evaluate(item.item)
            if item.asname:
                self.assign(item.asname.name, self._entered(manager, item.item))
        self._statement(node.body)

    def _entered(self, manager: Type, node: cst.BaseExpression) -> Type:
        if self.facts.calls(node, "contextlib.aclosing", "contextlib.closing"):
            return manager
        entered = union(
            self.facts.returned_by(own.scope, "__enter__", "__aenter__")
            for own in pick(manager, Instance)
        )
        return entered or self.facts.provided(manager)

    def _try(self, node: cst.Try | cst.TryStar) -> None:
        start = self.environment
        body = self._branch(start, node.body)
        partway = merge([start, self.environment]) or start
        ends = [self._branch(body or partway, node.orelse)] if body or node.orelse else [body]
        for handler in node.handlers:
            self.environment = dict(partway)
            if handler.type:
                self.evaluate(handler.type)
                if handler.name:
                    caught, _ = self.narrowing.instances(UNKNOWN, handler.type)
                    self.assign(handler.name.name, caught | wire.caught(self.facts, handler.type))
            ends.append(self._branch(self.environment, handler.body))
        self._join(*ends)
        if node.finalbody:
            reachable = self.reachable
            self._branch(self.environment if reachable else partway, node.finalbody)
            self.reachable &= reachable

    def _match(self, node: cst.Match) -> None:
        subject = self.evaluate(node.subject)
        start = self.environment
        ends: list[Environment | None] = [start]
        for case in node.cases:
            self.environment = dict(start)
            matched = self._pattern(case.pattern, subject)
            if path := path_of(node.subject):
                self.environment[path] = matched
                if isinstance(case.pattern, cst.MatchClass):
                    self.environment[path + TESTED] = matched
            if case.guard:
                self.evaluate(case.guard)
                self.environment |= self.narrowing.split(case.guard)[0]
            ends.append(self._branch(self.environment, case.body))
        self._join(*ends)

    def _pattern(self, node: cst.CSTNode, subject: Type) -> Type:
        """Bind what a pattern captures. The pattern's recorded type is what it is tried on."""
        self.facts.types[node] = subject
        match node:
            case cst.MatchAs():
                subject = self._pattern(node.pattern, subject) if node.pattern else subject
                if node.name:
                    self.bind(node.name.value, subject)
            case cst.MatchOr():
                return union([self._pattern(option.pattern, subject) for option in node.patterns])
            case cst.MatchClass():
                self.evaluate(node.cls)
                subject, _ = self.narrowing.instances(subject, node.cls)
                for keyword in node.kwds:
                    held = self.members.attribute(subject, keyword.key.value, keyword)
                    self._pattern(keyword.pattern, held)
                for element in node.patterns:
                    self._pattern(element.value, subject)
            case cst.MatchList() | cst.MatchTuple():
                for position, item in enumerate(node.patterns):
                    if isinstance(item, cst.MatchSequenceElement):
                        self._pattern(item.value, self.members.item(subject, position))
                    elif item.name:
                        rest = self.facts.box("list", item, self.facts.iterate(subject))
                        self.bind(item.name.value, rest)
            case cst.MatchMapping():
                for entry in node.elements:
                    self._pattern(entry.pattern, self.members.item(subject, text_of(entry.key)))
                if node.rest:
                    self.bind(node.rest.value, subject - NONE)
            case cst.MatchValue():
                self.evaluate(node.value)
        return subject

    def _import(self, node: cst.Import | cst.ImportFrom) -> None:
        importer = self.scope.path
        if isinstance(node, cst.Import):
            for alias in node.names:
                dotted = alias.evaluated_name if alias.asname else bound_name(alias)
                self.facts.types[alias] = self.modules.module(importer, dotted)
                self.bind(bound_name(alias), self.facts.types[alias])
            return
        module = self.modules.module(importer, imported_module(node))
        if isinstance(node.names, cst.ImportStar):
            self.facts.write(self.scope, STARS, module)
            return
        for alias in node.names:
            self.facts.types[alias] = self.members.attribute(module, alias.evaluated_name, alias)
            self._bind_definition(alias, bound_name(alias), self.facts.types[alias])

    def _bind_definition(self, node: cst.CSTNode, name: str, type_: Type) -> None:
        home = self.scope.node
        if type(home) is cst.Module and is_shadowed(self.facts.index, home, node, name):
            self.environment[name] = type_
        else:
            self.bind(name, type_)

    def _type_bounds(self, node: cst.ClassDef | cst.FunctionDef) -> None:
        for parameter in node.type_parameters.params if node.type_parameters else ():
            if isinstance(parameter.param, cst.TypeVar) and parameter.param.bound:
                self.annotations.read(parameter.param.bound)

    def _class(self, node: cst.ClassDef) -> None:
        scope = self.define(node)
        self._type_bounds(node)
        for decorator in node.decorators:
            self.evaluate(decorator.decorator)
        for base in node.bases:
            self.evaluate(base.value)
            generic = base.value.value if isinstance(base.value, cst.Subscript) else base.value
            self.facts.write(scope, BASES, self.facts.type_of(generic))
            if self.facts.external(generic).endswith(".RootModel"):
                held = key_of(base.value) if isinstance(base.value, cst.Subscript) else None
                scope.names.add("root")
                self.facts.write(scope, "root", self.annotations.read(held) if held else UNKNOWN)
        for ancestor in self.facts.ancestry(scope)[1:]:
            self.facts.write(ancestor, SUBCLASSES, only(Class(scope)))
        self._bind_definition(node, node.name.value, only(Class(scope)))

    def _function(self, node: cst.FunctionDef) -> None:
        scope = self.define(node)
        self._type_bounds(node)
        for decorator in node.decorators:
            undecorated = only(Function(scope, undecorated=True))
            wrappers = self.calls.apply(self.evaluate(decorator.decorator), [undecorated])
            self.facts.write(scope, WRAPPERS, wrappers)
            name = get_full_name_for_node(decorator.decorator) or ""
            scope.decorators.add(name.rpartition(".")[2])
            if name.endswith(".register"):
                self._register(scope, decorator.decorator)
        params = node.params
        for parameter in [*parameters_of(node), params.star_arg, params.star_kwarg]:
            if isinstance(parameter, cst.Param) and parameter.annotation:
                declared = self.annotations.read(parameter.annotation.annotation)
                self.facts.write(parameter, DECLARED, declared)
            if isinstance(parameter, cst.Param) and parameter.default:
                self.facts.parameters[parameter.default] = parameter
                self.facts.write(parameter, GIVEN, self.evaluate(parameter.default))
        if node.returns:
            declared = self.annotations.read(node.returns.annotation)
            self.facts.write(scope, DECLARED, declared)
            self.facts.write(scope, RETURNS, declared)
        if "setter" in scope.decorators:
            self.facts.write(self.scope, (SETTER, node.name.value), only(Function(scope, bound=1)))
        else:
            self.bind(node.name.value, only(Function(scope)))

    def _register(self, function: Scope, decorator: cst.BaseExpression) -> None:
        """`@generic.register`, with or without a class."""
        method = decorator.func if isinstance(decorator, cst.Call) else decorator
        for generic in pick(self.facts.type_of(getattr(method, "value", None)), Function):
            self.facts.write(generic.scope, REGISTERED, only(Function(function)))

    def _bind_parameters(self, node: cst.FunctionDef | cst.Lambda) -> None:
        parameters = parameters_of(node)
        cls = self.scope.owner
        if cls and parameters and "staticmethod" not in self.scope.decorators:
            on_class = "classmethod" in self.scope.decorators
            own = only(Class(cls)) if on_class else instance(self.facts, cls)
            self.bind(parameters.pop(0).name.value, own)
        inherited = self._inherited_parameters(node)
        for position, parameter in enumerate(parameters):
            name = parameter.name.value
            declared = self.facts.read(parameter, DECLARED)
            if position < len(inherited) and not sdk_names(declared):
                declared |= inherited[position]
            given = self.facts.read(parameter, GIVEN) | self._fixture(name)
            type_ = refine(declared, given) | self.facts.widened.get(parameter.name, UNKNOWN)
            self.bind(name, type_ if position else type_ | self._from_command(parameter))
        for kind, rest in (("list", node.params.star_arg), ("dict", node.params.star_kwarg)):
            if isinstance(rest, cst.Param):
                box = self.facts.box(kind, rest, self.facts.read(rest, DECLARED))
                self.bind(rest.name.value, box | self.facts.read(rest, GIVEN))

    def _inherited_parameters(self, node: cst.FunctionDef | cst.Lambda) -> list[Type]:
        """What the SDK passes to a method that overrides one of its own."""
        if self.scope.owner and isinstance(node, cst.FunctionDef) and node.name.value != "__init__":
            for base in self.facts.sdk_bases(self.scope.owner):
                if signature := OLD[base].methods.get(node.name.value):
                    return [sdk_type(self.facts, p.type) for p in signature.parameters.values()]
        return []

    def _from_command(self, first: cst.Param) -> Type:
        """What click or typer passes for a command's first parameter."""
        if not self.scope.decorators:
            return UNKNOWN
        if "pass_obj" in self.scope.decorators:
            return self.facts.load(COMMAND_CONTEXT)
        declared = path_of(first.annotation.annotation) if first.annotation else None
        is_typed = declared in ("typer.Context", "click.Context")
        return (
            only(COMMAND_CONTEXT)
            if is_typed or "pass_context" in self.scope.decorators
            else UNKNOWN
        )

    def _fixture(self, name: str) -> Type:
        """What pytest passes for a parameter of this name."""
        node = self.scope.node
        is_test = isinstance(node, cst.FunctionDef) and node.name.value.startswith("test")
        if not is_test and "fixture" not in self.scope.decorators:
            return UNKNOWN
        homes = [self.scope.parent, self.facts.modules[self.scope.path].scope]
        for path in _conftests_above(self.scope.path):
            if self.facts.read(path, LOADED):
                homes.append(self.facts.modules[path].scope)
        for home in homes:
            for function in pick(self.facts.read(home, name), Function):
                if "fixture" in function.scope.decorators and function.scope is not self.scope:
                    return self.facts.provided(self.facts.read(function.scope, RETURNS))
        return UNKNOWN


@functools.lru_cache(maxsize=256)
def _conftests_above(path: Path) -> list[Path]:
    return [folder / "conftest.py" for folder in path.parents]
