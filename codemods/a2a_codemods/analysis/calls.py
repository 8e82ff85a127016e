"""What calls give, and what they tell about the parameters of the function called."""

from collections.abc import Callable
from pathlib import Path

import libcst as cst

from a2a_codemods.analysis import mocks, wire
from a2a_codemods.analysis.annotations import Annotations, refine, sdk_type
from a2a_codemods.analysis.callbacks import call_back, expected_calls
from a2a_codemods.analysis.facts import Facts, Slot
from a2a_codemods.analysis.library import Library
from a2a_codemods.analysis.members import Members, enum_of
from a2a_codemods.analysis.origins import assigned_value
from a2a_codemods.analysis.records import instance
from a2a_codemods.analysis.syntax import (
    argument,
    declared_fields,
    find,
    method_name,
    name_arguments,
    parameters_of,
    receiver,
    text_of,
)
from a2a_codemods.analysis.values import (
    COMMAND_CONTEXT,
    DECLARED,
    FOREIGN,
    GIVEN,
    ITEMS,
    REGISTERED,
    RETURNS,
    STR,
    SUBCLASSES,
    UNKNOWN,
    WRAPPERS,
    Box,
    Class,
    Envelope,
    External,
    Function,
    Instance,
    Json,
    Method,
    Mock,
    Plain,
    Scope,
    Sdk,
    SdkName,
    Text,
    Type,
    Unread,
    Value,
    Wire,
    boxes,
    has,
    is_vague,
    only,
    pick,
    sdk_names,
    union,
)
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import OLD, Signature

TYPE_ADAPTERS = ("pydantic.TypeAdapter", "pydantic.type_adapter.TypeAdapter")

_TRACED = {
    *changes.APPS,
    *changes.ENVELOPES,
    *changes.SUCCESSES,
    *(changes.FAILURE, changes.HANDLER, "ClientConfig", "ClientFactory"),
}


def signature_of(callee: SdkName | Method) -> Signature | None:
    if isinstance(callee, SdkName):
        return OLD[callee.name].signature
    return OLD[callee.owner].methods.get(callee.name)


class Calls:
    def __init__(
        self,
        facts: Facts,
        members: Members,
        annotations: Annotations,
        load: Callable[[Path], object],
    ) -> None:
        self.facts = facts
        self.members = members
        self.annotations = annotations
        self.library = Library(facts, self.apply)
        self.load = load

    def result(self, call: cst.Call, scope: Scope) -> Type:
        """The type of a call whose function and arguments have been evaluated."""
        callee = self.facts.type_of(call.func)
        self.facts.unfollowed.discard(call)
        # The last SDK class decides its arguments' slots, so that must not vary from run to run.
        ordered = (
            sorted(callee, key=lambda v: getattr(v, "name", "")) if len(callee) > 1 else callee
        )
        found = [self._call(value, call) for value in ordered]
        if name := method_name(call):
            owner = receiver(call)
            if self.facts.calls(owner, "super"):
                return self._super_call(name, call, scope)
            if (pooled := self.library.pooled(name, call)) is not None:
                return pooled
            found.append(self.library.method(self.facts.type_of(owner), name, call))
            self._note_repeated_item(owner, name, call)
            if name == "register":
                self._note_registration(call)
            if name == "__subclasses__":
                classes = pick(self.facts.type_of(owner), Class)
                below = union(self.facts.read(cls.scope, SUBCLASSES) for cls in classes)
                return self.facts.box("list", call, below)
            if name in changes.LOAD_METHODS or name == "model_copy":
                own = (v for v in self.facts.type_of(owner) if isinstance(v, Class | Instance))
                found.append(frozenset(Instance(value.scope) for value in own))
                if kept := pick(self.facts.type_of(owner), Envelope):
                    return frozenset(Envelope(value.name) for value in kept)
        if not all(isinstance(value, External | Plain | Mock) for value in callee):
            return union(found)
        result = union(found)
        if is_vague(result - FOREIGN):
            result |= self._unmodelled(call, name or "")
        return wire.send(self.facts, call) or result

    def _unmodelled(self, call: cst.Call, method: str) -> Type:
        """What is safe to assume of a library call that nothing else is known about."""
        given = union(self.facts.type_of(arg.value) for arg in call.args)
        # A callback is most likely called with the items of the collection beside it.
        self.apply(
            only(*pick(given, Function), *boxes(given, "getter")), [self.facts.iterate(given)]
        )
        if shared := argument(call, None, "obj"):
            self.facts.store(COMMAND_CONTEXT, None, self.facts.type_of(shared))
        if not self.library.follows(call):
            call_back(self.facts, self.members, self.apply, call)
            self.facts.unfollowed.add(call)
        if method.startswith("assertRaises") and (raised := self.facts.symbol(argument(call, 0))):
            return self.facts.box("raised", call, only(Sdk(raised)))
        # A URL or a response that goes in is still that on the way out.
        return only(*pick(given, Text), *(value for value in pick(given, Wire) if value.encoded))

    def _call(self, callee: Value, call: cst.Call) -> Type:
        match callee:
            case Function():
                return self._function_call(callee, call)
            case Box("getter") if call.args:
                return self._get(callee, self.facts.type_of(call.args[0].value))
            case Box("adder", Box() as container) if call.args:
                self.facts.store(container, None, self.facts.type_of(call.args[-1].value))
            case Box("bound", SdkName() as bound):
                return self._sdk_call(bound, call)
            case Box("applied", SdkName() as bound):
                named = [arg for arg in call.args if arg.keyword]
                return self._sdk_call(bound, call.with_changes(args=named))
            case Box("alias"):
                named_classes = pick(self.facts.read(callee, ITEMS), Instance)
                return union(self._call(Class(own.scope), call) for own in named_classes)
            case Box("namedtuple", maker):
                return self.library.fill_row(Box("tuple", maker), call)
            case Class(scope):
                self._construct(scope, call)
                return instance(self.facts, scope)
            case Instance():
                method = self.members.attribute(only(callee), "__call__", call)
                return union(self._call(value, call) for value in pick(method, Function))
            case Envelope(name):
                return only(Envelope(name))
            case SdkName() | Method():
                if callee.name in ("A2ARESTFastAPIApplication", "RestTransport"):
                    wire.note_rest(self.facts)
                return self._sdk_call(callee, call)
            case External(dotted):
                return self._external_call(dotted, call)
            case Unread(path):
                if self._hands_over_a2a(call):
                    self.load(path)
                return only(callee)
            case Mock():
                given = [self.facts.type_of(arg.value) for arg in call.args if not arg.keyword]
                effect = only(*pick(self.facts.read(callee, "side_effect"), Function))
                returned = self.facts.read(callee, "return_value") | self.apply(effect, given)
                return only(*pick(returned, Sdk))
            case Wire() if method_name(call) == "json":
                return UNKNOWN
            case Wire() | Plain("foreign"):
                return only(callee)
        return UNKNOWN

    def _function_call(self, function: Function, call: cst.Call) -> Type:
        if not function.undecorated:
            wrappers = pick(self.facts.read(function.scope, WRAPPERS), Function)
            # The function itself comes last, so that its parameters are the ones on record.
            for scope in (*(wrapper.scope for wrapper in wrappers), function.scope):
                self._pass_arguments(scope, call, skip=function.bound)
        elif not any(arg.star for arg in call.args):
            # Through `*args`, each function under a decorator would get the others' arguments.
            self._pass_arguments(function.scope, call, skip=0)
        returned = self.facts.read(function.scope, RETURNS)
        if function.scope.is_generic:
            # The first argument chooses the function, which then says what class it is of.
            rest = call.with_changes(args=call.args[1:])
            for chosen in pick(self.facts.read(function.scope, REGISTERED), Function):
                self._pass_arguments(chosen.scope, rest, skip=function.bound + 1)
                returned |= self.facts.read(chosen.scope, RETURNS)
        return returned

    def _partial(self, call: cst.Call) -> Type:
        rest = call.with_changes(args=call.args[1:])
        supplied = sum(not arg.keyword and not arg.star for arg in rest.args)
        functions = pick(self.facts.type_of(call.args[0].value), Function)
        for cls in pick(self.facts.type_of(call.args[0].value), Class):
            self._construct(cls.scope, rest)
        for function in functions:
            self._function_call(function, rest)
        if name := self.facts.symbol(call.args[0].value):
            self._sdk_call(SdkName(name), rest)
            return only(Box("applied" if supplied else "bound", SdkName(name)))
        return frozenset(Function(f.scope, f.bound + supplied) for f in functions)

    def _get(self, getter: Box, subject: Type) -> Type:
        """What an attrgetter or an itemgetter takes out of a value."""
        maker = getter.origin
        assert isinstance(maker, cst.Call)
        self.facts.write(getter, GIVEN, subject)
        picked = [
            self.members.path(subject, text_of(selector) or "", selector)
            if self.facts.calls(maker, "operator.attrgetter")
            else self.members.item(subject, getattr(selector, "evaluated_value", None))
            for selector in (arg.value for arg in maker.args)
        ]
        found = picked[0] if len(picked) == 1 else self.library.row((maker, RETURNS), picked)
        self.facts.write(getter, RETURNS, found)
        return found

    def _hands_over_a2a(self, call: cst.Call) -> bool:
        """Whether a call's arguments make it worth parsing the module that it goes into.

        Free-form JSON is by then an ordinary dict, so it is followed for one step only, in case
        it is changed there. A context or a client that rides along in a dict is not followed.
        """
        given = union(self.facts.type_of(arg.value) for arg in call.args)
        if has(given, Sdk, Envelope) or any(not value.nested for value in pick(given, Json)):
            return True
        held = self.facts.contents(given)
        is_wire = any(value.shape != "Json" for value in pick(held, Wire)) or pick(held, Text)
        return bool(is_wire) or any(OLD[name].kind != "class" for name in sdk_names(held))

    def load_generic(self, generic: Type, node: cst.Subscript) -> None:
        """The `Page` of `Page[Task]` may be a pydantic model."""
        for unread in pick(generic, Unread):
            names = (n for each in node.slice for n in find(each, cst.Name))
            if any(OLD[name.value].kind in ("model", "enum") for name in names):
                self.load(unread.path)

    def _external_call(self, dotted: str, call: cst.Call) -> Type:
        first, second, third = (argument(call, position) for position in range(3))
        if dotted in mocks.FACTORIES:
            return mocks.create(self.facts, call)
        if dotted == "typing.cast" and first:
            declared = self.annotations.read(first)
            return declared if sdk_names(declared) else refine(declared, self.facts.type_of(second))
        if dotted in TYPE_ADAPTERS and first:
            return self.facts.box("adapter", call, self.annotations.read(first))
        if dotted == "getattr":
            if (enum := self.facts.symbol(first)) in changes.INT_ENUMS:
                return only(Sdk(enum)) | self.facts.type_of(third)
            owner = self.facts.type_of(first)
            found = self.members.attribute(owner, text_of(second) or "", call)
            for name in self._names_like(second, owner):
                found |= self.members.attribute(owner, name, call)
            return found | self.facts.type_of(third)
        if dotted == "setattr" and (name := text_of(second) or ""):
            for own in pick(self.facts.type_of(first), Instance):
                self.facts.write(own.scope, name, self.facts.type_of(third))
        if dotted == "type" and (owns := pick(self.facts.type_of(first), Instance)):
            return FOREIGN | {Class(own.scope) for own in owns}
        if dotted == "type" and first and (named := enum_of(self.facts, call, first)):
            return named
        if dotted == "dataclasses.replace":
            for own in pick(self.facts.type_of(first), Instance):
                self._construct(own.scope, call.with_changes(args=call.args[1:]))
        if dotted == "functools.partial" and first:
            return self._partial(call)
        if dotted == "pytest.raises" and (raised := self.facts.symbol(first)):
            return self.facts.box("raised", call, only(Sdk(raised)))
        known = self.library.function(dotted, call)
        return FOREIGN if known is None else known

    def _names_like(self, template: cst.BaseExpression | None, owner: Type) -> set[str]:
        """The members of the project's classes that a name such as f"on_{kind}" may pick."""
        match template:
            case cst.FormattedString(parts=[cst.FormattedStringText(value=prefix), *_]):
                pass
            case cst.BinaryOperation(left=cst.SimpleString(raw_value=prefix)):
                pass
            case _:
                return set()
        classes = (c for o in pick(owner, Instance) for c in self.facts.ancestry(o.scope))
        return {name for cls in classes for name in cls.names if name.startswith(prefix)}

    def _sdk_call(self, callee: SdkName | Method, call: cst.Call) -> Type:
        owner = callee.name if isinstance(callee, SdkName) else callee.owner
        signature = signature_of(callee)
        if isinstance(callee, Method):
            mocks.record(self.facts, callee.name, call)
        for name, arg in name_arguments(call, list(signature.parameters)) if signature else ():
            name = OLD[owner].field_named(name or "") or name or ""
            if signature and name in signature.parameters:
                self.fill(Slot(owner, name, signature.parameters[name].type), arg.value)
        match callee:
            case SdkName(name) if OLD[name].kind != "function":
                traced = name in _TRACED
                return only(Sdk(name, call if traced else None))
            case Method(_, name) if name in changes.DUMP_METHODS:
                return STR if "json" in name else self.facts.parsed(call)
            case Method(_, name) if name in changes.MODEL_METHODS or name == "model_construct":
                return only(Sdk(owner))
            case SdkName("get_data_parts"):
                return self.facts.box("list", call, only(Json(call)))
        return sdk_type(self.facts, signature.returns) if signature else UNKNOWN

    def fill(self, slot: Slot, value: cst.BaseExpression) -> None:
        """Note that a value goes into an SDK field or parameter."""
        self.facts.slots[value] = slot
        given = self.facts.type_of(value)
        if slot.type.startswith("Callable[[AgentCard"):
            self.apply(given, [only(Sdk("AgentCard")), only(Sdk("ServerCallContext"))])
        elif slot.name in ("consumer", "consumers"):
            event = sdk_type(self.facts, "ClientEvent | Message")
            self.apply(given | self.facts.iterate(given), [event, only(Sdk("AgentCard"))])
        else:
            if changes.STRUCT_TYPE in slot.type:
                self._load_makers(given)
            mocks.expect(self.facts, given, sdk_type(self.facts, slot.type))
            if "Callable" not in slot.type and slot.owner not in changes.EVENTS:
                self._stand_in(given | self.facts.iterate(only(*pick(given, Box))), slot, value)

    def _load_makers(self, struct: Type) -> None:
        """Metadata and data hold only JSON, so it matters what the project's other modules make."""
        facts = self.facts
        displays = (box.origin for box in pick(facts.contents(struct), Box))
        for item in (e.value for display in displays for e in getattr(display, "elements", ())):
            for unread in pick(facts.type_of(item), Unread):
                made = assigned_value(facts, item)
                # An attribute is most often a plain id or name, and not worth a module's parsing.
                if (
                    isinstance(getattr(made, "func", made), cst.Name)
                    or (method_name(made) or "")[:1].isupper()
                ):
                    self.load(unread.path)

    def _stand_in(self, given: Type, slot: Slot, node: cst.CSTNode) -> None:
        """The SDK calls the methods of what it is given, whether or not that extends its class."""
        for name, arguments in (
            expected_calls(self.facts, slot.type) if has(given, Instance, Unread) else ()
        ):
            for unread in pick(given, Unread):
                self.load(unread.path)
            self.apply(self.members.attribute(only(*pick(given, Instance)), name, node), arguments)

    def _note_registration(self, call: cst.Call) -> None:
        """The function under `@generic.register(TextPart)` is called with one of those."""
        index, name = self.facts.index, self.facts.symbol(argument(call, 0))
        if OLD[name].kind != "model" or call not in index.places:
            return
        function = index.parent(index.parent(call))
        if isinstance(index.parent(call), cst.Decorator) and isinstance(function, cst.FunctionDef):
            is_method = isinstance(index.parent(index.parent(function)), cst.ClassDef)
            for parameter in parameters_of(function)[is_method:][:1]:
                self.facts.write(parameter, GIVEN, only(Sdk(name)))

    def _note_repeated_item(self, owner: cst.BaseExpression, name: str, call: cst.Call) -> None:
        if name not in ("append", "insert", "extend") or not call.args:
            return
        for box in pick(self.facts.type_of(owner), Box):
            if box.kind == "repeated" and isinstance(box.origin, tuple):
                model, field = box.origin
                spelling = OLD[model].fields[field].bare_type
                wanted = spelling if name == "extend" else spelling[len("list[") : -1]
                self.fill(Slot(model, field, wanted), call.args[-1].value)

    def _super_call(self, name: str, call: cst.Call, scope: Scope) -> Type:
        cls = scope.owner
        if not cls:
            return UNKNOWN
        callee = self.facts.types[call.func] = self.members.of_super(cls, name, call)
        return union(self._call(value, call) for value in callee)

    def _construct(self, cls: Scope, call: cst.Call) -> None:
        initialisers = self.members.attribute(only(Instance(cls)), "__init__", call)
        for initialiser in pick(initialisers, Function):
            if initialiser.scope.owner in self.facts.ancestry(cls):
                self._pass_arguments(initialiser.scope, call, skip=True)
                return
        for base in self.facts.sdk_bases(cls):
            if OLD[base].kind == "class":
                self._sdk_call(SdkName(base), call)
        fields = {
            name: (scope, field)
            for scope in reversed(self.facts.ancestry(cls))
            for name, field in declared_fields(scope.node).items()
        }
        for name, arg in name_arguments(call, list(fields)):
            if name in fields:
                scope, field = fields[name]
                self.facts.parameters[arg.value] = field
                declared = self.facts.read(field, DECLARED)
                self.facts.write(scope, name, refine(declared, self.facts.type_of(arg.value)))

    def _pass_arguments(self, function: Scope, call: cst.Call, *, skip: int) -> None:
        assert isinstance(function.node, cst.FunctionDef | cst.Lambda)
        by_name = {p.name.value: p for p in parameters_of(function.node)[skip:]}
        params = function.node.params
        positional = list(by_name)[: len(by_name) - len(params.kwonly_params)]
        for name, arg in name_arguments(call, positional):
            given = self.facts.type_of(arg.value)
            if name in by_name:
                self.facts.parameters[arg.value] = by_name[name]
                self.facts.write(by_name[name], GIVEN, given)
                mocks.expect(self.facts, given, self.facts.read(by_name[name], DECLARED))
            elif arg.star == "**":
                for keyword, parameter in by_name.items():
                    held = (self.facts.read(box, keyword) for box in pick(given, Box))
                    self.facts.write(parameter, GIVEN, union(held))
                if params.star_kwarg:
                    self.facts.write(params.star_kwarg, GIVEN, given)
            elif arg.keyword and params.star_kwarg:
                self.facts.store(Box("dict", params.star_kwarg), name, given)
            elif isinstance(params.star_arg, cst.Param):
                self.facts.variadic[arg.value] = params.star_arg
                items = self.facts.iterate(given) if arg.star else given
                self.facts.store(Box("list", params.star_arg), None, items)
            elif arg.star:
                for position, parameter in enumerate(
                    list(by_name.values())[call.args.index(arg) :]
                ):
                    self.facts.write(parameter, GIVEN, self.members.item(given, position))

    def apply(self, callee: Type, given: list[Type]) -> Type:
        """Call a function value with arguments of these types."""
        results = []
        for value in callee:
            if isinstance(value, Class | Instance):
                name = "__init__" if isinstance(value, Class) else "__call__"
                method = self.members.attribute(only(Instance(value.scope)), name, value.scope.node)
                result = self.apply(only(*pick(method, Function)), given)
                results.append(instance(self.facts, value.scope) if name == "__init__" else result)
            elif isinstance(value, Box) and value.kind == "adder" and given:
                assert isinstance(value.origin, Box)
                self.facts.store(value.origin, None, given[0])
            elif isinstance(value, Unread) and any(has(type_, Sdk) for type_ in given):
                self.load(value.path)
        for function in pick(callee, Function):
            assert isinstance(function.scope.node, cst.FunctionDef | cst.Lambda)
            parameters = parameters_of(function.scope.node)[function.bound :]
            for parameter, type_ in zip(parameters, given, strict=False):
                self.facts.write(parameter, GIVEN, type_)
            results.append(self.facts.read(function.scope, RETURNS))
        results += [self._get(getter, given[0]) for getter in boxes(callee, "getter") if given]
        for signature in filter(None, map(signature_of, pick(callee, Method))):
            results.append(sdk_type(self.facts, signature.returns))
        for name in (value.name for value in pick(callee, SdkName)):
            returns = OLD[name].signature.returns if OLD[name].kind == "function" else name
            results.append(sdk_type(self.facts, returns))
        return union(results)
