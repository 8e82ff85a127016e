"""Whether a project handles JSON-RPC envelopes itself, and so must go on having them.

Most code meets an envelope only on its way to or from the SDK, where 1.x has none. A server of its
own, or a message broker, needs their ids and their methods.
"""

from collections.abc import Iterable
from pathlib import Path

import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.syntax import alternatives, method_name, receiver
from a2a_codemods.project.filter import is_test
from a2a_codemods.sdk import changes

SENDS = frozenset({"SendMessageRequest", "SendStreamingMessageRequest"})
# These take or give envelopes in 0.3, and what is inside them in 1.x.
_UNWRAPPING = {"A2AClient", "JSONRPCHandler"}


def handles_envelopes(facts: Facts, paths: Iterable[Path]) -> bool:
    own = {path for path in paths if not is_test(path)}
    calls = (call for path in own for call in facts.modules[path].nodes(cst.Call))
    if not any(_needs_envelope(facts, call) for call in calls):
        return False
    # A hand-written client is ported to 1.0, replies and all.
    if any(r.operations and facts.path(call) in own for call, r in facts.requests.items()):
        return False
    used = (node for node in facts.types if type(node) is not cst.ImportAlias)
    return _UNWRAPPING.isdisjoint(map(facts.symbol, used))


def _needs_envelope(facts: Facts, call: cst.Call) -> bool:
    """Whether a call makes a reply, reads a request, or tells a streaming request by its class."""
    if name := facts.symbol(call.func):
        is_spread = any(arg.star for arg in call.args)
        # A reply that is dumped on the spot still has its id there.
        is_held = name in changes.REPLIES and type(facts.index.parent(call)) is not cst.Attribute
        return is_held or (name in changes.JSON_RPC and is_spread)
    if method_name(call) in changes.LOAD_METHODS:
        return facts.symbol(receiver(call)) in changes.JSON_RPC - changes.REPLIES
    if len(call.args) == 2 and facts.calls(call, "isinstance"):
        return len(SENDS.intersection(map(facts.symbol, alternatives(call.args[1].value)))) == 1
    return False
