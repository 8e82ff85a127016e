import libcst as cst

from a2a_codemods.analysis.deductions import ROOT_MEMBERS, imports_sdk
from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.syntax import argument, path_of, text_of
from a2a_codemods.analysis.uses import Use, use_of
from a2a_codemods.analysis.values import FOREIGN, Instance, is_vague, pick
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes

RULE = Rule(
    id="unknown",
    reason="""
        Nothing is rewritten on its name alone. Where code reads like 0.3 but the value cannot be
        traced to the SDK, or is only sometimes the SDK's, the site is marked instead.
    """,
    before="""
        from a2a.types import Task

        def is_done(job):
            return job.status.state == "input-required"
    """,
    after="""
        from a2a.types import Task

        def is_done(job):
            # TODO(a2a-migrate): unknown if `job` is an SDK object, `.status.state` has changed; annotate it and migrate this line
            return job.status.state == "input-required"
    """,
)

_SUSPECT = {("root", member) for member in ROOT_MEMBERS} | {
    ("status", "state"),
    ("status", "message"),
    ("file", "bytes"),
}


@RULE.on(cst.Attribute)
def untraced(node: cst.Attribute, file: File) -> None:
    inner = node.value
    if not isinstance(inner, cst.Attribute) or (inner.attr.value, node.attr.value) not in _SUSPECT:
        return
    owner = file.facts.type_of(inner.value)
    if inner.attr.value == "root":
        owner -= FOREIGN
    elif use_of(file.facts, node) is Use.INSPECTED and not _reads_enum_text(file, node):
        return
    if (
        is_vague(owner)
        and not file.facts.type_of(inner) - FOREIGN
        and imports_sdk(file.facts, file.module)
    ):
        _flag(file, inner.value, f".{inner.attr.value}.{node.attr.value}")


def _reads_enum_text(file: File, node: cst.Attribute) -> bool:
    parent = file.index.parent(node)
    return isinstance(parent, cst.Attribute) and parent.attr.value in ("value", "name")


@RULE.on(cst.Call)
def untraced_probe(node: cst.Call, file: File) -> None:
    if file.facts.calls(node, "hasattr", "getattr") and text_of(argument(node, 1)) == "root":
        subject = node.args[0].value
        if is_vague(file.facts.type_of(subject) - FOREIGN) and imports_sdk(file.facts, file.module):
            _flag(file, subject, ".root")


def _flag(file: File, owner: cst.BaseExpression, member: str) -> None:
    name = path_of(owner) or "this"
    advice = "annotate it and migrate this line"
    file.manual(owner, f"if `{name}` is an SDK object, `{member}` has changed; {advice}")


@RULE.on(cst.Attribute)
def shared_with_own_class(node: cst.Attribute, file: File) -> cst.Attribute | None:
    """A field that must be spelled anew, on a value that may also be the project's own."""
    access = field_access(file.facts, node)
    if not access or (
        access.new
        and len({changes.new_field_name(o, access.name) for o in access.owners} | {node.attr.value})
        == 1
    ):
        return None
    own = [
        instance
        for instance in pick(file.facts.type_of(node.value), Instance)
        if any(
            node.attr.value in scope.names or file.facts.read(scope, node.attr.value)
            for scope in file.facts.ancestry(instance.scope)
        )
    ]
    spellings = {changes.new_field_name(owner, access.name) for owner in access.owners}
    if not own and len(spellings) == 1:
        return None
    file.manual(
        node, f"`.{node.attr.value}` has changed for only some of the classes that reach here"
    )
    return file.with_children_rewritten(node)
