import libcst as cst

from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.syntax import is_name, keyed_values
from a2a_codemods.idioms.calls import call_arguments, construct
from a2a_codemods.idioms.fields import holder
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.names import MADE_UP
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import NEW, OLD

RULE = Rule(
    id="fields",
    reason="""
        Fields go by their snake_case names only, some have new names, and a keyword that is not a
        field now raises. A field with no successor is marked wherever it is read.
    """,
    before="""
        from a2a.types import Artifact

        artifact = Artifact(artifactId="a1", parts=parts, index=0)
    """,
    after="""
        from a2a.types import Artifact

        artifact = Artifact(artifact_id="a1", parts=parts)
    """,
)


@RULE.on(cst.Call)
def constructor(node: cst.Call, file: File) -> str | None:
    model = file.facts.symbol(node.func)
    if not changes.is_message(model):
        return None
    is_same = changes.successor(model) == model and not is_name(node.func, MADE_UP)
    if is_same and keyed_values(node).keys() <= NEW[model].fields.keys():
        return None
    return construct(file, model, call_arguments(file, node))


@RULE.on(cst.Attribute)
def read(node: cst.Attribute, file: File) -> str | None:
    access = field_access(file.facts, node)
    if not access:
        return None
    if access.new:
        is_same = access.new_name == node.attr.value and not access.owners <= changes.SCHEMES
        return None if is_same else f"{holder(file, node, access)}.{access.new_name}"
    if not changes.successor(access.owner):
        return None
    if (
        OLD[access.owner].kind == "model"
        or access.name not in OLD[access.owner].signature.parameters
        or access.owner == "ClientConfig"
    ):
        file.manual(node, f"1.x has no {access.owner}.{access.name}")
    return None
