import libcst as cst

from a2a_codemods.analysis.facts import Slot
from a2a_codemods.analysis.syntax import argument, key_of, method_name, receiver
from a2a_codemods.analysis.values import KEYS, STR, Box, has, pick, union
from a2a_codemods.idioms.enums import enum_function, int_enum, is_ambiguous
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule

RULE = Rule(
    id="enum-collections",
    reason="""
        A collection of states used to join by their text, and a dict
        keyed by states could be asked with a string.
    """,
    before="""
        from a2a.types import Task

        def summary(tasks: list[Task]) -> str:
            states = [task.status.state for task in tasks]
            return ", ".join(states)
    """,
    after="""
        from a2a.types import Task

        from _a2a_support import state_text

        def summary(tasks: list[Task]) -> str:
            states = [task.status.state for task in tasks]
            return ", ".join(map(state_text, states))
    """,
)


@RULE.on(cst.BaseExpression)
def in_container(node: cst.BaseExpression, file: File) -> str | None:
    facts, type_ = file.facts, file.facts.type_of(node)
    if not has(type_, Box):
        return None
    call, items = file.index.call_taking(node), facts.iterate(type_)
    enum = int_enum(items) if not is_ambiguous(items) else None
    if enum and call and method_name(call) == "join":
        return f"map({enum_function(file, enum, '{}_text')}, {file.rest(node)})"
    return None


@RULE.on(cst.Subscript, cst.Call)
def text_key(node: cst.Subscript | cst.Call, file: File) -> None:
    """A string used to find its member in a dict that is keyed by members."""
    if isinstance(node, cst.Subscript):
        table, key = node.value, key_of(node)
    elif method_name(node) == "get":
        table, key = receiver(node), argument(node, 0)
    else:
        return
    if key and file.facts.type_of(key) >= STR:
        boxes = [box for box in pick(file.facts.type_of(table), Box) if box.kind == "dict"]
        keys = union(file.facts.read(box, KEYS) for box in boxes)
        if (enum := int_enum(keys)) and not keys >= STR:
            file.facts.slots[key] = Slot(enum, "key", enum)
