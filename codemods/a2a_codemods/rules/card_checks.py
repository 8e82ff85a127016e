import libcst as cst

from a2a_codemods.analysis.failures import is_guarded
from a2a_codemods.analysis.syntax import is_name
from a2a_codemods.analysis.values import Method
from a2a_codemods.idioms.calls import call_arguments
from a2a_codemods.project.filter import is_test
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule

RULE = Rule(
    id="card-checks",
    reason="""
        `A2ACardResolver` now takes any JSON object for a card. Under a `try`, it is
        given a check that refuses a card with no name, version, URL or capabilities.
    """,
    before="""
        from a2a.client import A2ACardResolver

        async def find(resolver: A2ACardResolver):
            try:
                return await resolver.get_agent_card()
            except Exception:
                return None
    """,
    after="""
        from a2a.client import A2ACardResolver

        from _a2a_support import require_fields

        async def find(resolver: A2ACardResolver):
            try:
                return await resolver.get_agent_card(signature_verifier=require_fields)
            except Exception:
                return None
    """,
)

_FETCH, _CHECK = "get_agent_card", "require_fields"


def _pins_arguments(job: Job) -> bool:
    """Whether a test has a stand-in for the method, or an assertion, that one more would break."""
    index = job.facts.index
    for path, module in job.facts.modules.items():
        for name in index.named(module.tree, _FETCH) if is_test(path) else ():
            parent = index.parent(name)
            if isinstance(parent, cst.FunctionDef):
                if parent.asynchronous and not parent.params.star_kwarg:
                    return True
            elif (called := index.method_call_on(parent)) and called[0].endswith("_with"):
                return True
    return False


@RULE.on(cst.Call)
def fetch(node: cst.Call, file: File) -> str | None:
    if file.facts.sdk_method(node) != Method("A2ACardResolver", _FETCH):
        return None
    arguments = call_arguments(file, node)
    verifier = arguments["signature_verifier"]
    if is_name(verifier, _CHECK) or not is_guarded(file.facts, node):
        return None
    if verifier or arguments.has_spread or file.job.derive(_pins_arguments):
        file.differs(node, "a card that lacks required fields is no longer refused")
        return None
    arguments.put("signature_verifier", file.support(_CHECK))
    return arguments.render()
