"""States and roles, which are now integers."""

import functools

import libcst as cst

from a2a_codemods.analysis.values import BOOL, NUMBER, Box, Sdk, Type, has, pick, sdk_names
from a2a_codemods.rewrite.file import File
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import OLD


def enum_member(file: File, enum: str, value: str | None) -> str | None:
    """The 1.x member for a 0.3 value such as "input-required", if there is one."""
    if value is None or value not in OLD[enum].members.values():
        return None
    return f"{file.sdk(enum)}.{changes.INT_ENUMS[enum][value]}"


def enum_function(file: File, enum: str, pattern: str) -> str:
    """One of the support module's functions for an enum, such as `parse_{}` or `{}_text`."""
    return file.support(pattern.format("state" if enum == "TaskState" else "role"))


@functools.lru_cache(maxsize=1024)
def int_enum(type_: Type) -> str | None:
    """The enum, among those that became integers, that a value of this type may belong to."""
    return min(sdk_names(type_) & changes.INT_ENUMS.keys(), default=None)


def constant_value(file: File, node: cst.CSTNode) -> str | None:
    """The 0.3 value of an expression such as `TaskState.working`."""
    if isinstance(node, cst.Attribute) and (enum := file.facts.symbol(node.value)):
        value = OLD[enum].members.get(node.attr.value)
        return str(value) if value else None
    return None


def is_ambiguous(type_: Type) -> bool:
    """Whether the enum's integers could not be told from the other values of this type."""
    return len(pick(type_, Sdk)) > 1 or has(type_, Box) or not type_.isdisjoint(NUMBER | BOOL)
