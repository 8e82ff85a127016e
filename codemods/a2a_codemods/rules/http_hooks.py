import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.uses import is_logged, is_shown
from a2a_codemods.analysis.values import Function, pick
from a2a_codemods.idioms.transports import lends_httpx_client
from a2a_codemods.raw.boundary import is_parse
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.rules.raw_client import make_plan

RULE = Rule(
    id="http-hooks",
    reason="""
        An httpx event hook or authentication flow sees each body as it is on the wire, where a
        migrated client speaks 1.0. One that parses or prints a body is marked.
    """,
    before="""
        import httpx
        from a2a.client import ClientConfig

        async def check(response):
            print(response.json()["result"]["kind"])

        ClientConfig(httpx_client=httpx.AsyncClient(event_hooks={"response": [check]}))
    """,
    after="""
        import httpx
        from a2a.client import ClientConfig

        async def check(response):
            # TODO(a2a-migrate): http-hooks behaviour differs: an A2A call's JSON is now 1.0's here
            print(response.json()["result"]["kind"])

        ClientConfig(httpx_client=httpx.AsyncClient(event_hooks={"response": [check]}))
    """,
)


def _hooks(job: Job) -> set[cst.CSTNode]:
    facts, index = job.facts, job.facts.index
    found: set[cst.CSTNode] = set()
    for module in facts.modules.values():
        for name in index.named(module.tree, "event_hooks"):
            line = index.statement(name)
            given = index.parent(name) if index.field(name) == "keyword" else line
            for node in (*index.find(given, cst.Name), *index.find(given, cst.Attribute)):
                functions = pick(facts.contents(facts.type_of(node)), Function)
                if index.field(node) != "func":
                    found.update(function.scope.node for function in functions)
            found.update(index.find(given, cst.Lambda))
        for flow in ("auth_flow", "async_auth_flow"):
            defined = map(index.parent, index.named(module.tree, flow))
            found.update(node for node in defined if isinstance(node, cst.FunctionDef))
    return found


def _body_reads(facts: Facts, hook: cst.FunctionDef | cst.Lambda) -> list[cst.CSTNode]:
    given = {parameter.name.value for parameter in hook.params.params} - {"self"}
    parsed = (call for call in facts.index.find(hook, cst.Call) if is_parse(facts, call))
    shown = (
        node
        for node in facts.index.find(hook, cst.Attribute)
        if node.attr.value in ("text", "content")
        if is_shown(facts, node) and not is_logged(facts, node)
    )
    # A flow may also parse the reply of its own token request.
    return [
        read
        for read in (*parsed, *shown)
        if any(name.value in given for name in facts.index.find(read, cst.Name))
    ]


def _speaks_1_0(job: Job) -> bool:
    if job.derive(lends_httpx_client):
        return True
    plan = job.derive(make_plan)
    calls = (call for call, request in job.facts.requests.items() if request.operations)
    return not all(plan.is_refused(plan.client(call)) for call in calls)


@RULE.on(cst.FunctionDef, cst.Lambda, anywhere=True)
def hook(node: cst.FunctionDef | cst.Lambda, file: File) -> None:
    if node in file.job.derive(_hooks) and file.job.derive(_speaks_1_0):
        for read in _body_reads(file.facts, node):
            file.differs(read, "an A2A call's JSON is now 1.0's here")
