import libcst as cst

from a2a_codemods.analysis.facts import Slot
from a2a_codemods.analysis.fields import Access, field_access, unwrapped
from a2a_codemods.analysis.syntax import is_name, items_of, path_of
from a2a_codemods.analysis.uses import Use, is_written, outermost, use_of
from a2a_codemods.idioms.fields import assigned_field, holder, may_be_none
from a2a_codemods.idioms.mutations import in_place_changes
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule

RULE = Rule(
    id="assignments",
    reason="""
        A protobuf field cannot be given None, a message or a list with `=`. And copying into a
        field also changes what was read from it earlier, which assigning never did.
    """,
    before="""
        from a2a.types import Task, TaskStatus

        def restart(task: Task, status: TaskStatus) -> None:
            task.status = status
            task.artifacts = None
    """,
    after="""
        from a2a.types import Task, TaskStatus

        def restart(task: Task, status: TaskStatus) -> None:
            task.status.CopyFrom(status)
            task.ClearField("artifacts")
    """,
)


def _held_elsewhere(job: Job) -> set[str]:
    """The names of the message fields whose value the project keeps hold of."""
    facts = job.facts
    return {
        access.name
        for node in facts.everywhere(cst.Attribute)
        if (access := field_access(facts, node)) and access.is_submessage
        if use_of(facts, node) in (Use.PASSED_ON, Use.DEFAULTED)
    }


def _lists_held_elsewhere(job: Job) -> set[str]:
    facts, keepers = job.facts, (cst.Assign, cst.AnnAssign, cst.Return, cst.Element)
    return {
        access.name
        for node in facts.everywhere(cst.Attribute)
        if (access := field_access(facts, node)) and access.is_container
        if isinstance(facts.index.parent(outermost(facts, node)), keepers)
        if not is_written(facts, node)
    }


def _keeps_changed_items(file: File, access: Access, value: cst.BaseExpression) -> bool:
    """Whether a new list may hold items of the old one that are changed through some variable."""
    if not access.old.is_list or access.new_name != access.name:
        return False
    if access.name in file.job.derive(_lists_held_elsewhere):
        return False
    if isinstance(value, cst.List) and not file.index.find(value, cst.StarredElement):
        return False
    items = unwrapped({access.old.bare_type[len("list[") : -1]})
    return not items.isdisjoint(file.job.derive(in_place_changes).classes)


def _only_ensures(target: cst.Attribute, value: cst.BaseExpression) -> bool:
    """`x.items = x.items or []`. A message always has its lists."""
    match value:
        case cst.BooleanOperation(left, cst.Or(), cst.List(elements=[]) | cst.Dict(elements=[])):
            return path_of(left) is not None and path_of(left) == path_of(target)
    return False


@RULE.on(cst.Assign)
def assign(node: cst.Assign, file: File) -> str | None:
    assigned = assigned_field(file, node)
    if not assigned or not assigned[1].on_message or not (new := assigned[1].new):
        return None
    (target, access), value = assigned, node.value
    owner, name = holder(file, target, access), file.text(access.new_name)
    is_empty = isinstance(value, cst.List | cst.Dict) and not value.elements and access.is_container
    if is_name(value, "None") or is_empty:
        return f"{owner}.ClearField({name})"
    if access.is_container and _only_ensures(target, value):
        return ""
    may_be_unset = (
        access.old.optional
        and may_be_none(file, value)
        and not isinstance(value, cst.BinaryOperation)
    )
    is_scalar = new.type == "scalar" and not access.is_container
    if (is_scalar or access.is_struct) and not may_be_unset:
        return f"{file.code(target)} = {file.code(value)}"
    if is_scalar and access.old.bare_type == "str" and not new.presence:
        return f"{file.code(target)} = {file.operand(value)} or {file.text('')}"
    if _keeps_changed_items(file, access, value):
        return file.call(file.support("set_items"), f"{owner}.{access.new_name}", file.code(value))
    is_held = access.name in file.job.derive(_held_elsewhere)
    if access.is_submessage and not (
        may_be_unset or is_held or new.type in ("Struct", "Timestamp")
    ):
        return file.call(f"{owner}.{access.new_name}.CopyFrom", file.code(value))
    return file.call(file.support("set_field"), owner, name, file.code(value))


@RULE.on(cst.Assign)
def assign_several(node: cst.Assign, file: File) -> str | None:
    """`a.status, b.status = b.status, a.status`."""
    targets, values = items_of(node.targets[0].target) or [], items_of(node.value) or []
    fields = [
        (target, access)
        for target in targets
        if isinstance(target, cst.Attribute) and (access := field_access(file.facts, target))
        if access.on_message and access.name not in ("bytes", "data")
    ]
    is_starred = file.index.find(node, cst.StarredElement)
    if len(node.targets) > 1 or is_starred or not len(targets) == len(values) == len(fields):
        return None
    if not any(access.is_container or access.is_submessage for _, access in fields):
        return None
    triples = []
    for (target, access), value in zip(fields, values, strict=True):
        file.facts.slots[value] = Slot(access.owner, access.name, access.old.type)
        owner, name = holder(file, target, access), file.text(access.new_name)
        triples.append(f"({owner}, {name}, {file.code(value)})")
    return file.call(file.support("set_fields"), *triples)


@RULE.on(cst.Attribute)
def other_target(node: cst.Attribute, file: File) -> None:
    """A field set among several targets, or by unpacking, cannot be turned into a call."""
    access = field_access(file.facts, node)
    if not access or not access.on_message or not is_written(file.facts, node):
        return
    statement = file.index.parent(file.index.parent(node))
    is_simple = isinstance(statement, cst.Assign) and len(statement.targets) == 1
    is_simple = is_simple or node in file.settled
    is_augmented = isinstance(file.index.parent(node), cst.AugAssign)
    if not (is_simple or is_augmented) and (access.is_container or access.is_submessage):
        file.manual(
            node, f"`{access.name}` cannot be assigned; use CopyFrom, or `del` and `extend`"
        )
