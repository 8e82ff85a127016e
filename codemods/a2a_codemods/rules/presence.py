import libcst as cst

from a2a_codemods.analysis.fields import Access, field_access
from a2a_codemods.analysis.syntax import is_name, text_of
from a2a_codemods.analysis.uses import (
    Use,
    compared_with,
    handlers_around,
    is_logged,
    is_tested,
    use_of,
)
from a2a_codemods.analysis.values import NONE
from a2a_codemods.idioms.fields import has_field, holder, holds_repeated
from a2a_codemods.idioms.losses import is_empty, losses, makes_all_its_messages
from a2a_codemods.idioms.motion import is_repeatable
from a2a_codemods.idioms.needs import is_none_unseen, needs_a_value
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk.facts import OLD

RULE = Rule(
    id="presence",
    reason="""
        No field of a protobuf message is ever None. One that is not set reads as `""`, an empty
        list, or an empty message that counts as true. Tests ask `HasField`, and a value that is
        passed on is None again where it used to be.
    """,
    before="""
        from a2a.types import Task

        def describe(task: Task) -> str | None:
            if task.status.message and task.artifacts is None:
                return task.status.message.task_id
    """,
    after="""
        from a2a.types import Task

        def describe(task: Task) -> str | None:
            if task.status.HasField("message") and not task.artifacts:
                return task.status.message.task_id or None
    """,
)


def _optional(file: File, node: cst.CSTNode) -> Access | None:
    access = field_access(file.facts, node)
    return access if access and access.old.optional and access.on_message else None


def _is_transport(file: File, node: cst.Attribute) -> bool:
    access = field_access(file.facts, node)
    return access is not None and access.is_of("AgentCard", "preferred_transport")


@RULE.on(cst.Comparison)
def none_test(node: cst.Comparison, file: File) -> str | None:
    target, subject = node.comparisons[0], node.left
    if len(node.comparisons) > 1 or not is_name(target.comparator, "None"):
        return None
    access = _optional(file, subject)
    if access and access.new and isinstance(subject, cst.Attribute):
        owner = holder(file, subject, access)
        if access.old.bare_type == "bool" and not access.new.presence:
            file.differs(node, f"1.x cannot tell an unset `{access.name}` from False")
        elif not access.new.presence and not _guards_own_field(file, node):
            _note_if_given_empty(file, node, access)
        is_set = (
            has_field(file, owner, access.new_name)
            if access.new.presence
            else f"{owner}.{access.new_name}"
        )
        is_bool = access.new.presence
    elif isinstance(subject, cst.Attribute) and _is_transport(file, subject):
        is_set, is_bool = f"{file.operand(subject.value)}.supported_interfaces", False
    elif isinstance(subject, cst.Name) and _is_list_alias(file, subject):
        is_set, is_bool = file.raw(subject), False
    else:
        return None
    if isinstance(target.operator, cst.Is | cst.Equal):
        return f"not {is_set}"
    return is_set if is_bool or is_tested(file.facts, node) else f"bool({is_set})"


@RULE.on(cst.Attribute)
def optional_field(node: cst.Attribute, file: File) -> str | None:
    access = _optional(file, node)
    if not access or not access.new:
        return None
    facts = file.facts
    use = use_of(facts, node)
    if use is Use.TESTED:
        return (
            has_field(file, holder(file, node, access), access.new_name)
            if access.is_submessage
            else None
        )
    if use is Use.INSPECTED and handlers_around(facts, node) & {"AttributeError", "TypeError"}:
        # The code counts on None to raise here.
        use = (
            use
            if "IndexError" in handlers_around(facts, node) or facts.index.method_call_on(node)
            else Use.PASSED_ON
        )
    if use in (Use.INSPECTED, Use.WRITTEN) or not facts.type_of(node) >= NONE:
        return None
    if access.new.presence:
        other = compared_with(facts, node)
        is_same_if_empty = use is Use.DEFAULTED or text_of(other) or is_name(other, "True")
        if is_same_if_empty and not access.is_submessage:
            return None
        if file.index.call_taking(node) and needs_a_value(file.job, node):
            return None
        owner = holder(file, node, access)
        if is_repeatable(node.value):
            return (
                f"{owner}.{access.new_name} if {has_field(file, owner, access.new_name)} else None"
            )
        return f"{file.support('optional')}({owner}, {file.text(access.new_name)})"
    if access.old.bare_type == "bool":
        return _flag(file, node, access, use)
    if use is Use.COMPARED and is_empty(compared_with(facts, node)):
        file.differs(node, f"an unset `{access.name}` now equals an empty one")
    is_aliased = access.is_container and _variable_given(file, node) is not None
    if (
        use in (Use.DEFAULTED, Use.COMPARED, Use.GIVEN_TO_SDK)
        or is_aliased
        or is_logged(facts, node)
        or needs_a_value(file.job, node)
        or is_none_unseen(file.job, node)
    ):
        return None
    _note_if_given_empty(file, node, access)
    return f"{file.rest(node, atomic=True)} or None"


def _flag(file: File, node: cst.Attribute, access: Access, use: Use) -> str | None:
    """An unset flag reads as False. Unless the project sets it so, False is taken for unset."""
    if use is not Use.SHOWN or is_logged(file.facts, node):
        return None
    if access.name in file.job.derive(losses).false:
        file.differs(node, f"an unset `{access.name}` is now False, not None")
        return None
    if not file.job.derive(makes_all_its_messages):
        file.differs(node, f"a false `{access.name}` cannot be told from none, and reads as None")
    return f"{file.rest(node, atomic=True)} or None"


def _note_if_given_empty(file: File, node: cst.CSTNode, access: Access) -> None:
    if any((owner, access.name) in file.job.derive(losses).empty for owner in access.owners):
        file.differs(node, f"an empty `{access.name}` cannot be told from none, and reads as None")


def _guards_own_field(file: File, test: cst.Comparison) -> bool:
    """Whether this is the test of `if x.field is None: x.field = []`, which is as harmless now."""
    match file.index.parent(test):
        case cst.If(body=body, orelse=None) if len(body.body) == 1:
            targets = (target.target for target in file.index.find(body, cst.AssignTarget))
            return any(target.deep_equals(test.left) for target in targets)
    return False


@RULE.on(cst.BooleanOperation)
def defaulted_message(node: cst.BooleanOperation, file: File) -> str | None:
    subject = node.left
    access = _optional(file, subject)
    if not access or not access.is_submessage or not isinstance(subject, cst.Attribute):
        return None
    is_model = OLD[access.old.bare_type].kind == "model"
    is_guard = isinstance(node.operator, cst.And) and not is_tested(file.facts, node)
    if not is_model or not (is_guard or use_of(file.facts, subject) is Use.DEFAULTED):
        return None
    if not is_repeatable(subject.value):
        return None
    owner = holder(file, subject, access)
    is_set = has_field(file, owner, access.new_name)
    if is_guard:
        value = file.code(node.right)
        return f"{f'({value})' if ' if ' in value else value} if {is_set} else None"
    return f"{owner}.{access.new_name} if {is_set} else {file.code(node.right)}"


def _variable_given(file: File, value: cst.BaseExpression) -> str | None:
    match file.index.parent(value):
        case cst.Assign(targets=[cst.AssignTarget(target=cst.Name(value=name))]):
            return name
    return None


def _is_list_alias(file: File, node: cst.Name) -> bool:
    """Whether a variable was given a message's optional list.

    It keeps the list even when that is empty, since adding to it must reach the message.
    """
    if not holds_repeated(file.facts.type_of(node)):
        return False
    reads = file.index.find(file.index.scope(node), cst.Attribute)
    return any(
        _variable_given(file, read) == node.value and _optional(file, read) for read in reads
    )


@RULE.on(cst.Name)
def list_alias(node: cst.Name, file: File) -> str | None:
    if not file.facts.type_of(node) >= NONE or not _is_list_alias(file, node):
        return None
    is_passed_on = use_of(file.facts, node) in (Use.PASSED_ON, Use.SHOWN)
    if not is_passed_on or needs_a_value(file.job, node):
        return None
    return f"{file.rest(node, atomic=True)} or None"
