"""Reading and testing the fields of a message."""

import libcst as cst

from a2a_codemods.analysis.certainty import is_certain
from a2a_codemods.analysis.fields import Access, field_access
from a2a_codemods.analysis.values import FOREIGN, NONE, Type, boxes, is_vague, sdk_names
from a2a_codemods.rewrite.file import File
from a2a_codemods.sdk import changes


def holder(file: File, node: cst.Attribute, access: Access) -> str:
    """The 1.x object that has the field which `node` reads."""
    code = file.operand(node.value)
    if not access.owners <= changes.SCHEMES:
        return code
    if len(access.owners) == 1:
        return f"{code}.{changes.SCHEME_FIELDS[access.owner]}"
    return f"{file.support('scheme_details')}({code})"


def has_field(file: File, code: str, name: str) -> str:
    return f"{code}.HasField({file.text(name)})"


def may_be_none(file: File, node: cst.BaseExpression) -> bool:
    type_ = file.facts.type_of(node)
    is_seen = type_ >= NONE or type_ >= FOREIGN or is_vague(type_)
    return is_seen or not is_certain(file.facts, node)


def assigned_field(file: File, node: cst.Assign) -> tuple[cst.Attribute, Access] | None:
    """For `x.field = value`: the target and the SDK field that it is."""
    target = node.targets[0].target
    if len(node.targets) == 1 and isinstance(target, cst.Attribute):
        access = field_access(file.facts, target)
        return (target, access) if access else None
    return None


def holds_repeated(type_: Type) -> bool:
    """Whether this may be one of a message's own lists or maps, which are not list or dict."""
    return bool(boxes(type_, "repeated", "map"))


def is_message_item(file: File, node: cst.CSTNode) -> bool:
    """Whether this is `x[...]`, for a message's own list or map of messages."""
    if not isinstance(node, cst.Subscript):
        return False
    type_ = file.facts.type_of(node.value)
    return holds_repeated(type_) and bool(sdk_names(file.facts.contents(type_)))
