import libcst as cst

from a2a_codemods.analysis.fields import Access, field_access
from a2a_codemods.analysis.uses import Use, is_mutated, is_tested, is_written, use_of
from a2a_codemods.idioms.card_versions import note_dropped_version
from a2a_codemods.idioms.fields import assigned_field
from a2a_codemods.idioms.mutations import in_place_changes
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule

RULE = Rule(
    id="card-fields",
    reason="What was at the top of a card is now in its first interface or its capabilities.",
    before="""
        from a2a.types import AgentCard

        def address(card: AgentCard) -> str:
            return card.url
    """,
    after="""
        from a2a.types import AgentCard

        def address(card: AgentCard) -> str:
            return card.supported_interfaces[0].url
    """,
)

_IN_INTERFACE = {
    "url": "url",
    "preferred_transport": "protocol_binding",
    "protocol_version": "protocol_version",
}


def _is_only_sometimes_a_card(access: Access) -> bool:
    return access.is_of("AgentCard", "url") and len(access.owners) > 1


def _interfaces_function(file: File, node: cst.Attribute) -> str:
    """An endpoint is listed once for each version, and a change to it has to reach them all."""
    changed, index = file.job.derive(in_place_changes), file.index
    if "AgentInterface" not in changed.classes or is_tested(file.facts, node):
        return "additional_interfaces"
    whole = index.climb(node, cst.BooleanOperation, cst.StarredElement, cst.List, cst.Tuple)
    loop = index.parent(whole)
    if not isinstance(loop, cst.For | cst.CompFor):
        file.differs(node, "a change to one of these reaches only one version's entry in the card")
    elif any(name.deep_equals(loop.target) for name in changed.through[index.scope(node)]):
        return "additional_endpoints"
    return "additional_interfaces"


@RULE.on(cst.Attribute)
def read(node: cst.Attribute, file: File) -> str | None:
    access = field_access(file.facts, node)
    if access and _is_only_sometimes_a_card(access):
        return f"{file.support('url_holder')}({file.code(node.value)}).url"
    if not access or access.new:
        return None
    if access.is_of("AgentCapabilities", "state_transition_history") and not is_written(
        file.facts, node
    ):
        file.differs(node, "cards no longer say whether they keep a history of states")
        return "None"
    if "AgentCard" not in access.owners:
        return None
    card, use = file.operand(node.value), use_of(file.facts, node)
    if access.name == "supports_authenticated_extended_card":
        capabilities = f"{card}.capabilities"
        if use in (Use.TESTED, Use.WRITTEN, Use.DEFAULTED):
            return f"{capabilities}.extended_agent_card"
        return f"{file.support('optional')}({capabilities}, {file.text('extended_agent_card')})"
    if (
        access.name == "additional_interfaces"
        and use is not Use.WRITTEN
        and not is_mutated(file.facts, node)
    ):
        code = f"{file.support(_interfaces_function(file, node))}({file.code(node.value)})"
        return code if use in (Use.TESTED, Use.INSPECTED, Use.DEFAULTED) else f"{code} or None"
    if access.name == "protocol_version":
        file.differs(node, "each interface now has its own version; this is the first one's")
    if access.name in _IN_INTERFACE:
        return f"{card}.supported_interfaces[0].{_IN_INTERFACE[access.name]}"
    return None


@RULE.on(cst.Assign)
def assign(node: cst.Assign, file: File) -> str | None:
    assigned = assigned_field(file, node)
    if not assigned:
        return None
    target, access = assigned
    if access.is_of("AgentCard", "protocol_version"):
        note_dropped_version(file, node.value)
        return ""
    if access.is_of("AgentCapabilities", "state_transition_history"):
        return ""
    if access.is_of("AgentCard", "supports_authenticated_extended_card"):
        return f"{file.code(target)} = {file.code(node.value)}"
    if access.is_of("AgentCard", "additional_interfaces"):
        card, others = file.code(target.value), file.code(node.value)
        return file.call(file.support("set_additional_interfaces"), card, others)
    if not access.is_of("AgentCard", *_IN_INTERFACE) or _is_only_sometimes_a_card(access):
        return None
    change = {_IN_INTERFACE[access.name]: file.code(node.value)}
    return file.call(file.support("update_preferred_interface"), file.code(target.value), **change)
