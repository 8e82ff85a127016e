import libcst as cst

from a2a_codemods.analysis.servers import responder
from a2a_codemods.analysis.syntax import argument, method_name
from a2a_codemods.analysis.uses import SPELLED_OUT, declared_destination, is_serialized
from a2a_codemods.analysis.values import STR, Box, Function, Instance, Method, Sdk, boxes, has, pick
from a2a_codemods.idioms.enums import int_enum
from a2a_codemods.idioms.losses import is_struct_slot
from a2a_codemods.idioms.old_json import old_model
from a2a_codemods.idioms.output import is_printed
from a2a_codemods.idioms.shapes import Shapes, Unconvertible
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule

RULE = Rule(
    id="output",
    reason="""
        A message prints in another format, and a state inside a list, a dict or a dataclass
        prints as a number. What is printed or written as JSON is converted first. Log lines are
        left alone.
    """,
    before="""
        from a2a.types import Task

        def report(tasks: list[Task]) -> None:
            states = {task.id: task.status.state for task in tasks}
            print(states, tasks[0].status)
    """,
    after="""
        from a2a.types import Task

        from _a2a_support import converted, shown_state, to_v03

        def report(tasks: list[Task]) -> None:
            states = {task.id: task.status.state for task in tasks}
            print(converted(states, {...: shown_state}), to_v03(tasks[0].status))
    """,
)

_ROW_WRITERS = ("execute", "executemany", "writerow", "writerows")


@RULE.on(cst.BaseExpression)
def convert(node: cst.BaseExpression, file: File) -> str | None:
    facts, type_ = file.facts, file.facts.type_of(node)
    # A state by itself has a rule of its own.
    if not has(type_, Sdk, Box, Instance) or int_enum(type_) or boxes(type_, "json"):
        return None
    slot, call = facts.slots.get(node), file.index.call_taking(node)
    as_json = is_serialized(facts, node) or bool(slot and is_struct_slot(slot))
    if call and method_name(call) in _ROW_WRITERS and not isinstance(node, SPELLED_OUT):
        as_json |= has(type_, Box) and not has(facts.type_of(call.func), Function, Method)
    # Each item of a literal is asked about by itself.
    if not as_json and (isinstance(node, SPELLED_OUT) or not is_printed(facts, node)):
        return None
    default = facts.external(argument(call, None, "default")) if call else ""
    try:
        shows_models = not as_json or default in ("str", "repr")
        shape = Shapes(file, as_json=as_json, shows_models=shows_models).of(type_)
    except Unconvertible as reason:
        file.differs(node, str(reason))
        return None
    return _converted(file, node, shape) if shape else None


def _converted(file: File, node: cst.BaseExpression, shape: str) -> str:
    if shape.isidentifier():
        return file.call(shape, file.rest(node))
    return file.call(file.support("converted"), file.rest(node), shape)


@RULE.on(cst.BaseExpression)
def response(node: cst.BaseExpression, file: File) -> str | None:
    """FastAPI writes what a route returns as JSON, which it cannot do with a message."""
    facts, type_ = file.facts, file.facts.type_of(node)
    if not has(type_, Sdk, Box, Instance) or isinstance(node, SPELLED_OUT):
        return None
    if not (route := responder(facts, node)) or boxes(type_, "json"):
        return None
    is_entry = isinstance(file.index.parent(node), cst.DictElement)
    if int_enum(type_) and (is_entry or declared_destination(facts, node) >= STR):
        return None
    try:
        shape = Shapes(file, as_json=True, shows_models=True, skips_pydantic=True).of(type_)
    except Unconvertible:
        shape = ""
    if shape is None:
        return None
    if shape and not _is_called(file, route):
        return _converted(file, node, shape)
    file.manual(node, "FastAPI cannot write the SDK's values in this; convert them for the reply")
    return None


def _is_called(file: File, function: cst.FunctionDef) -> bool:
    """Whether the project calls a route itself, and so wants the SDK's values from it."""
    facts, own = file.facts, file.facts.scopes[function]
    callees = (facts.type_of(call.func) for call in facts.everywhere(cst.Call))
    return any(each.scope is own for callee in callees for each in pick(callee, Function))


@RULE.on(cst.Name, cst.Attribute)
def renamed_member(node: cst.BaseExpression, file: File) -> str | None:
    """A transport's name is now in capitals, and a key's location is plain text."""
    enums = file.facts.classes(node) & {"In", "TransportProtocol"}
    if not enums:
        return None
    parent = file.index.parent(node)
    is_named = isinstance(parent, cst.Attribute) and parent.attr.value == "name"
    if not (is_named and "TransportProtocol" in enums) and not is_printed(file.facts, node):
        return None
    if len(file.facts.type_of(node)) == 1:
        return f"{old_model(file, min(enums))}({file.rest(node)})"
    file.differs(node, f"a {min(enums)} now prints under another name")
    return None
