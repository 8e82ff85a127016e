"""Which protocol versions a card lists, and a client speaks."""

import libcst as cst

from a2a_codemods.analysis.origins import assigned_value
from a2a_codemods.analysis.sources import arguments_for, sources
from a2a_codemods.analysis.syntax import (
    argument,
    is_name,
    keyed_values,
    receiver,
    text_of,
)
from a2a_codemods.analysis.values import Box, pick
from a2a_codemods.idioms.calls import survey_servers
from a2a_codemods.idioms.motion import is_repeatable
from a2a_codemods.project.filter import is_test
from a2a_codemods.rewrite.arguments import Arguments
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job

_CARD_OPTIONS = ("extended_agent_card", "card_modifier", "extended_card_modifier")
_MAKERS = ("AgentCard", "minimal_agent_card")
_RESOLVER = "A2ACardResolver"
_SETTINGS = ("os.environ", "os.getenv", "sys.argv", "argparse.", "input")


def _served(job: Job) -> set[cst.CSTNode]:
    apps = job.derive(survey_servers).apps
    cards = [argument(app, 0, "agent_card") for app in apps]
    options = [argument(app, None, name) for app in apps for name in _CARD_OPTIONS]
    spread = [arg.value for app in apps for arg in app.args if arg.star]
    return sources(job.facts, [*cards, *options, *spread])


def _is_written_out(file: File, call: cst.Call) -> bool:
    """Whether a constructor's `url` is the project's own, and not part of data that it read."""
    spread = [file.facts.type_of(arg.value) for arg in call.args if arg.star]
    displays = [box.origin for type_ in spread for box in pick(type_, Box) if box.kind == "dict"]
    return any("url" in keyed_values(each) for each in (call, *displays))


def versions_of_parsed(file: File, model: str, call: cst.Call) -> list[str]:
    """What a card that this call reads must list. Someone else's keeps the version it declares."""
    if model != "AgentCard":
        return []
    is_built = file.facts.symbol(call.func) == model and _is_written_out(file, call)
    if is_built or call in file.job.derive(_served):
        return [file.text(version) for version in file.job.versions]
    if not file.job.serve_0_3 and file.job.derive(survey_servers).apps:
        file.differs(call, "this card keeps the version that it declares; list 1.0 if you serve it")
    return []


def versions_of_copy(file: File, model: str, call: cst.Call) -> list[str]:
    if model == "AgentCard" and is_repeatable(receiver(call)):
        return [f"*{file.support('listed_versions')}({file.code(receiver(call))})"]
    return versions_of_parsed(file, model, call)


def note_dropped_version(file: File, version: cst.BaseExpression | None) -> None:
    if not version or is_name(version, "None"):
        return
    if not (text_of(assigned_value(file.facts, version)) or "").startswith("0.3"):
        file.differs(version, "`protocol_version` is left out; each interface has its own")


def allow_for_earlier_versions(file: File, arguments: Arguments) -> None:
    """The factory speaks 1.0 to an agent whose card declares a version before 0.3."""
    name = "card" if "card" in arguments else "agent"
    agent = arguments[name]
    if not agent or (isinstance(agent, cst.Call) and is_name(agent.func, "at_least_v03")):
        return
    if not _may_be_earlier(file, agent):
        return
    if name == "card" or file.facts.classes(agent):
        arguments.put(name, file.call(file.support("at_least_v03"), file.code(agent)))
    elif not (
        "signature_verifier" in arguments or arguments.has_spread or file.job.derive(_fakes_factory)
    ):
        arguments.put("signature_verifier", file.support("raise_to_v03"))


def _may_be_earlier(file: File, agent: cst.BaseExpression) -> bool:
    """Whether a card or a URL may be someone else's, or the project writes such a version."""
    job, facts = file.job, file.facts
    if job.derive(_names_an_earlier_version):
        return True
    if is_test(file.module.scope.path):
        return False
    calls = [node for node in sources(facts, [agent]) if isinstance(node, cst.Call)]
    made = {facts.symbol(call.func) for call in calls}
    if not job.derive(survey_servers).apps:
        return _RESOLVER in made or made.isdisjoint(_MAKERS)
    urls = [argument(c, 1, "base_url") for c in calls if facts.symbol(c.func) == _RESOLVER]
    urls += [] if facts.classes(agent) or made.intersection(_MAKERS) else [agent]
    return any(url and _is_set_from_outside(file, url) for url in urls)


def _fakes_factory(job: Job) -> bool:
    """Whether a test may have a stand-in, or an assertion, that one more argument would break."""
    tests = (module for path, module in job.facts.modules.items() if is_test(path))
    strings = (string.raw_value for module in tests for string in module.nodes(cst.SimpleString))
    return any(text.endswith(("connect", "ClientFactory")) for text in strings)


def _names_an_earlier_version(job: Job) -> bool:
    entries = job.facts.everywhere(cst.DictElement)
    versions = (
        e.value for e in entries if text_of(e.key) in ("protocolVersion", "protocol_version")
    )
    return any((text_of(version) or "").startswith(("0.1", "0.2")) for version in versions)


def note_cardless_client(file: File, url: cst.BaseExpression | None, remedy: str) -> None:
    """With no card to go by, a client speaks 1.0. That is safe only for the project's own agent."""
    if not url or not file.job.serve_0_3 or is_test(file.module.scope.path):
        return
    if not file.job.derive(survey_servers).apps or _is_set_from_outside(file, url):
        file.differs(url, f"with only a URL, this now speaks 1.0; for a 0.3 agent, {remedy}")


def _is_set_from_outside(file: File, value: cst.BaseExpression) -> bool:
    facts = file.facts
    for node in sources(facts, [value]):
        if isinstance(node, cst.Param) and node.name.value not in ("self", "cls"):
            if all(is_test(facts.path(given)) for given in arguments_for(facts, node)):
                return True
        elif facts.external(node).startswith(_SETTINGS):
            return True
    return False
