import libcst as cst

from a2a_codemods.analysis.certainty import is_open_parameter
from a2a_codemods.analysis.syntax import is_name, items_of
from a2a_codemods.analysis.values import NONE
from a2a_codemods.idioms.calls import call_arguments, construct, stays_on_0_3
from a2a_codemods.idioms.card_versions import note_dropped_version
from a2a_codemods.idioms.motion import is_repeatable
from a2a_codemods.rewrite.arguments import Arguments
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.rules.schemes import convert_security
from a2a_translator import vocabulary

RULE = Rule(
    id="cards",
    reason="""
        A card's `url`, transports and protocol version became `supported_interfaces`. Each
        endpoint is listed for 1.0 and, unless `--only-1.0` is given, for 0.3 as well: without
        that, the served card has no `url` for old callers.
    """,
    before="""
        from a2a.types import AgentCard

        card = AgentCard(
            name="Echo",
            url=URL,
        )
    """,
    after="""
        from a2a.types import AgentCard, AgentInterface

        card = AgentCard(
            name="Echo",
            supported_interfaces=[
                AgentInterface(url=URL, protocol_binding="JSONRPC", protocol_version="1.0"),
                AgentInterface(url=URL, protocol_binding="JSONRPC", protocol_version="0.3"),
            ],
        )
    """,
)


def interfaces(file: File, arguments: Arguments, url: cst.BaseExpression) -> str:
    transport = arguments.drop("preferred_transport")
    additional = arguments.drop("additional_interfaces")
    binding = file.text(vocabulary.JSONRPC)
    if transport and not is_name(transport, "None"):
        may_be_unset = file.facts.type_of(transport) >= NONE
        may_be_unset = may_be_unset or is_open_parameter(file.facts, transport)
        binding = (
            f"{file.operand(transport)} or {binding}" if may_be_unset else file.code(transport)
        )
    preferred = f"{file.sdk('AgentInterface')}(url={file.code(url)}, protocol_binding={binding}"
    versions = list(map(file.text, ["0.3"] if stays_on_0_3(file, url) else file.job.versions))
    if not additional and all(is_repeatable(node) for node in (url, transport) if node):
        return file.bracketed("[", (f"{preferred}, protocol_version={v})" for v in versions), "]")
    listed = items_of(additional) if isinstance(additional, cst.List) else None
    others = []
    if listed is not None and not any(
        isinstance(e, cst.StarredElement) for e in cst.ensure_type(additional, cst.List).elements
    ):
        others = [file.code(item) for item in listed]
    elif additional:
        others = [f"*({file.operand(additional)} or [])"]
    endpoints = file.bracketed("[", [f"{preferred})", *others], "]")
    return file.call(file.support("in_versions"), endpoints, *versions)


@RULE.on(cst.Call)
def card(node: cst.Call, file: File) -> str | None:
    if file.facts.symbol(node.func) != "AgentCard":
        return None
    arguments = call_arguments(file, node)
    note_dropped_version(file, arguments.drop("protocol_version"))
    if url := arguments["url"]:
        arguments.put("supported_interfaces", interfaces(file, arguments, url), instead_of="url")
    if extended := arguments.drop("supports_authenticated_extended_card"):
        _declare_extended_card(file, arguments, extended)
    if arguments["signatures"]:
        file.differs(node, "a signature covers the 0.3 form of the card; sign it again")
    convert_security(file, arguments)
    return construct(file, "AgentCard", arguments)


def _declare_extended_card(file: File, arguments: Arguments, value: cst.BaseExpression) -> None:
    capabilities = arguments["capabilities"]
    if not capabilities:
        file.manual(arguments.call, "set `extended_agent_card` in this card's capabilities")
        return
    if (
        isinstance(capabilities, cst.Call)
        and file.facts.symbol(capabilities.func)
        and not any(arg.star for arg in capabilities.args)
    ):
        inner = call_arguments(file, capabilities)
        inner.put("extended_agent_card", file.code(value))
        code = _capabilities(file, inner)
    else:
        code = file.call(
            file.support("copy_with"), file.code(capabilities), extended_agent_card=file.code(value)
        )
    arguments.put("capabilities", code)


def _capabilities(file: File, arguments: Arguments) -> str:
    # No SDK ever acted on this flag.
    arguments.drop("state_transition_history")
    return construct(file, "AgentCapabilities", arguments)


@RULE.on(cst.Call)
def capabilities(node: cst.Call, file: File) -> str | None:
    is_capabilities = file.facts.symbol(node.func) == "AgentCapabilities"
    return _capabilities(file, call_arguments(file, node)) if is_capabilities else None
