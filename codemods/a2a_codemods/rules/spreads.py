import libcst as cst

from a2a_codemods.analysis import wire
from a2a_codemods.analysis.calls import signature_of
from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.origins import (
    assigned_value,
    is_dict_literal,
    last_store,
    sole_use_value,
    written_dict,
)
from a2a_codemods.analysis.servers import constructed
from a2a_codemods.analysis.syntax import is_name, key_of, keyed_values, text_of
from a2a_codemods.idioms.calls import call_arguments
from a2a_codemods.idioms.client_results import result_wrapper
from a2a_codemods.idioms.finality import implied_state, note_lost_flag
from a2a_codemods.rewrite.arguments import Arguments, dict_entries
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.rules.helpers import STAND_INS
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import NEW, OLD

RULE = Rule(
    id="spreads",
    reason="""
        Options that are spread into an SDK class, function or method may name parameters that
        changed. A dict that serves only that call has its keys renamed, and any other for a
        `ClientConfig` is converted as it is spread. The rest is marked.
    """,
    before="""
        from a2a.client import ClientConfig

        options = {"supported_transports": ["JSONRPC"]}
        config = ClientConfig(**options)
    """,
    after="""
        from a2a.client import ClientConfig

        options = {"supported_protocol_bindings": ["JSONRPC"]}
        config = ClientConfig(**options)
    """,
)

_CONVERTER = "config_options"
_CONVERTED = {"supported_transports", "push_notification_configs"}
# What stands in for these takes other parameters than their successors do.
_KEPT_PARAMETERS = {
    **dict.fromkeys(["A2AClient", "JsonRpcTransport"], ("httpx_client", "agent_card", "url")),
    **dict.fromkeys(
        changes.APPS, ("agent_card", "http_handler", "context_builder", "card_modifier")
    ),
}


def _spreads(call: cst.Call) -> list[cst.BaseExpression]:
    return [arg.value for arg in call.args if arg.star == "**"]


def _parameters(facts: Facts, call: cst.Call) -> tuple[list[str], list[str]]:
    """What a call could be given, and what it can be now. Models have rules of their own."""
    symbol, method = constructed(facts, call), facts.sdk_method(call)
    if symbol in STAND_INS:
        # A spread call goes to a support function that takes 0.3's arguments.
        return [], []
    if OLD[symbol].kind in ("class", "function"):
        old = [*OLD[symbol].signature.parameters]
        if symbol in _KEPT_PARAMETERS:
            return old, [*_KEPT_PARAMETERS[symbol]]
        successor = "EventQueueLegacy" if symbol == "EventQueue" else changes.successor(symbol)
        return (old, [*NEW[successor].signature.parameters]) if successor else ([], [])
    signature = signature_of(method) if method and OLD[method.owner].kind == "class" else None
    # A method whose result is wrapped goes through an adapter that takes 0.3's arguments.
    if not method or not signature or result_wrapper(method):
        return [], []
    name = changes.RENAMED_METHODS.get(method.name, method.name)
    new = NEW[changes.successor(method.owner) or ""].methods.get(name)
    if (method.owner, name) == ("ClientFactory", "connect"):
        new = NEW["create_client"].signature
    return ([*signature.parameters], [*new.parameters]) if new else ([], [])


def _lost_parameters(facts: Facts, call: cst.Call) -> set[str]:
    old, new = _parameters(facts, call)
    return {*old} - {*new}


def _possible_keys(facts: Facts, spread: cst.BaseExpression) -> set[str] | None:
    """All that a local dict or `**options` may hold, or None if some of that is out of sight."""
    store = last_store(facts, spread) if isinstance(spread, cst.Name) else None
    if not store or (facts.path(store), store.value) in facts.imported:
        return None
    scope = facts.index.scope(store)
    sources: list[cst.BaseExpression] = [assigned_value(facts, spread)]
    if facts.index.field(facts.index.parent(store)) == "star_kwarg":
        sources = [*wire.callers(facts, scope)]
        if not sources or any(arg.star == "**" for c in sources for arg in getattr(c, "args", ())):
            return None
    elif not is_dict_literal(facts, sources[0]):
        return None
    keys = {key for source in sources for key in keyed_values(source)}
    for name in facts.index.find(scope, cst.Name):
        use = facts.index.parent(name)
        if name.value != store.value or name is store or getattr(use, "star", "") == "**":
            continue
        if not isinstance(use, cst.Subscript) or not (key := text_of(key_of(use))):
            return None
        keys.add(key)
    return keys


def _renamed_dicts(job: Job) -> dict[cst.CSTNode, dict[str, str]]:
    """Each dict whose keys can be renamed where it is written, with their new names."""
    facts = job.facts
    return {
        written: renames
        for call in facts.everywhere(cst.Call)
        for spread in _spreads(call)
        if (renames := changes.RENAMED_FIELDS.get(constructed(facts, call)))
        and _lost_parameters(facts, call)
        and (written := written_dict(facts, spread))
    }


@RULE.on(cst.Dict, cst.Call, anywhere=True)
def definition(node: cst.Dict | cst.Call, file: File) -> str | None:
    renames = file.job.derive(_renamed_dicts).get(node)
    if not renames:
        return None
    entries = dict_entries(file, node)
    for old, new in renames.items():
        entries.rename(old, new)
    return entries.render()


def _unmigrated(file: File, spread: cst.BaseExpression, call: cst.Call) -> set[str]:
    """The lost parameters that this may still give."""
    if isinstance(spread, cst.Call) and is_name(spread.func, _CONVERTER):
        return set()
    lost = _lost_parameters(file.facts, call) - {*call_arguments(file, call).names}
    if not (written := written_dict(file.facts, spread)):
        keys = _possible_keys(file.facts, spread)
        return lost if keys is None else lost & keys
    renamed = file.job.derive(_renamed_dicts).get(written, {})
    return lost & (keyed_values(written).keys() - renamed.keys())


@RULE.on(cst.Call)
def positions(node: cst.Call, file: File) -> None:
    if not any(arg.star == "*" for arg in node.args):
        return
    old, new = _parameters(file.facts, node)
    were = [changes.new_field_name(file.facts.symbol(node.func), name) for name in old]
    if written := _written_positions(file.facts, node):
        were = [name for name in were[: len(written.elements)] if name != "final"]
    if were != new[: len(were)]:
        file.manual(node, f"the parameters have moved; it takes ({', '.join(new)})")


def _written_positions(facts: Facts, call: cst.Call) -> cst.Tuple | cst.List | None:
    """The display that gives a call all its positional arguments, and serves nothing else."""
    given = [arg for arg in call.args if not arg.keyword and arg.star != "**"]
    if len(given) != 1 or given[0].star != "*":
        return None
    value = sole_use_value(facts, given[0].value)
    if not isinstance(value, cst.Tuple | cst.List):
        return None
    return value if all(type(element) is cst.Element for element in value.elements) else None


@RULE.on(cst.Tuple, cst.List)
def spread_flag(node: cst.Tuple | cst.List, file: File) -> cst.CSTNode | None:
    """Take `final` out of the arguments that are spread into an updater's call."""
    call = file.job.derive(_spread_displays).get(node)
    old = _parameters(file.facts, call)[0] if call else []
    if not call or "final" not in old[1 : len(node.elements)]:
        return None
    position, values = old.index("final"), [element.value for element in node.elements]
    note_lost_flag(file, call, values[position], implied_state(file.facts, call) or values[0])
    rewritten = file.with_children_rewritten(node)
    kept = [each for n, each in enumerate(rewritten.elements) if n != position]
    kept[-1] = kept[-1].with_changes(comma=node.elements[-1].comma)
    return rewritten.with_changes(elements=kept)


def _spread_displays(job: Job) -> dict[cst.CSTNode, cst.Call]:
    calls = (c for c in job.facts.everywhere(cst.Call) if c.args and c.args[0].star == "*")
    return {written: call for call in calls if (written := _written_positions(job.facts, call))}


@RULE.on(cst.Call)
def keywords(node: cst.Call, file: File) -> None:
    is_config = file.facts.symbol(node.func) == "ClientConfig"
    for spread in _spreads(node):
        lost = _unmigrated(file, spread, node) - (_CONVERTED if is_config else set())
        if lost:
            names = " or ".join(f"`{name}`" for name in sorted(lost))
            file.manual(node, f"1.x does not take {names}; see that these options do not hold it")


def convert_config_options(file: File, arguments: Arguments) -> None:
    """Put what is spread into a `ClientConfig` through the converter, if it may need that."""
    for entry in arguments.entries:
        spread = entry.value if entry.label == "**" else None
        if spread and _unmigrated(file, spread, arguments.call) & _CONVERTED:
            entry.replacement = f"{file.support(_CONVERTER)}({file.code(spread)})"
