import re

import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.uses import declared_destination
from a2a_codemods.analysis.values import NONE, Box, Instance, Sdk, Type, boxes, has, pick
from a2a_codemods.idioms.old_json import is_extensible, old_model
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk.facts import OLD

_ONLY_THE_BASE = "1.x takes this only through from_v03, which leaves out what you add"

RULE = Rule(
    id="model-subclasses",
    reason="""
        A protobuf message cannot be subclassed. Your subclass stays a pydantic model, on the
        SDK's copy of the 0.3 class, and is converted where it goes into the SDK.
    """,
    before="""
        from a2a.types import AgentSkill

        class ScopedSkill(AgentSkill):
            scopes: list[str] = []
    """,
    after=f"""
        from a2a.compat.v0_3 import types as v03

        # TODO(a2a-migrate): model-subclasses behaviour differs: {_ONLY_THE_BASE}
        class ScopedSkill(v03.AgentSkill):
            scopes: list[str] = []
    """,
)


@RULE.on(cst.Name, cst.Attribute)
def base(node: cst.BaseExpression, file: File) -> str | None:
    model, parent = file.facts.symbol(node), file.index.parent(node)
    if not model or file.index.field(parent) != "bases" or not is_extensible(model):
        return None
    file.differs(node, _ONLY_THE_BASE)
    named = re.findall(r"\w+", " ".join(field.type for field in OLD[model].fields.values()))
    if any(OLD[name].kind in ("model", "enum") for name in named):
        return file.call(file.support("holding_messages"), old_model(file, model))
    return old_model(file, model)


def _subclasses(job: Job) -> Type:
    facts = job.facts
    classes = (facts.scopes[node] for node in facts.everywhere(cst.ClassDef) if job.is_near(node))
    return frozenset(Instance(c) for c in classes if any(map(is_extensible, facts.sdk_bases(c))))


def _wants_message(facts: Facts, node: cst.BaseExpression, own: Type) -> bool:
    if slot := facts.slots.get(node):
        return any(OLD[name].kind == "model" for name in re.findall(r"\w+", slot.type))
    declared = facts.contents(declared_destination(facts, node))
    return has(declared, Sdk) and declared.isdisjoint(own)


@RULE.on(cst.BaseExpression)
def handed_over(node: cst.BaseExpression, file: File) -> str | None:
    facts, own = file.facts, file.job.derive(_subclasses)
    type_ = facts.type_of(node)
    if not own or own.isdisjoint(facts.contents(type_)) or not _wants_message(facts, node, own):
        return None
    convert = file.support("from_v03")
    if not pick(type_, Box):
        is_card = any("AgentCard" in facts.sdk_bases(v.scope) for v in pick(type_, Instance))
        versions = map(file.text, file.job.versions) if is_card else ()
        return file.call(convert, file.rest(node), *versions)
    if isinstance(node, cst.List) and node in facts.slots:
        return None
    source = file.rest(node, atomic=True)
    if boxes(type_, "dict"):
        source = f"({source} or {{}})" if type_ >= NONE else source
        return f"{{name: {convert}(item) for name, item in {source}.items()}}"
    return f"[{convert}(item) for item in {source}{' or []' * (type_ >= NONE)}]"
