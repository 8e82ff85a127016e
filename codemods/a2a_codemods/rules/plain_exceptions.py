import libcst as cst

from a2a_codemods.analysis.deductions import imports_sdk
from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.failures import catches_anything, handler_binding, reaches_client
from a2a_codemods.analysis.syntax import alternatives, argument, is_name, text_of
from a2a_codemods.analysis.uses import is_written
from a2a_codemods.idioms.motion import is_repeatable
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes

RULE = Rule(
    id="plain-exceptions",
    reason="""
        What is caught as any `Exception` has lost its `.error` and `.status_code` too. And an
        error object or an error reply, which was no exception, now passes a test for one.
    """,
    before="""
        from a2a.client import Client

        async def find(client: Client, query):
            try:
                return await client.get_task(query)
            except Exception as failure:
                return failure.error.code
    """,
    after="""
        from a2a.client import Client

        from _a2a_support import v03_failure

        async def find(client: Client, query):
            try:
                return await client.get_task(query)
            except Exception as failure:
                return v03_failure(failure).error.code
    """,
)

_WERE_VALUES = changes.ERRORS | (changes.REPLIES - changes.SUCCESSES) | {"A2AError"}
_WERE_RAISED = changes.CLIENT_ERRORS | {"ServerError"}


def _member_read(facts: Facts, owner: cst.CSTNode) -> tuple[str | None, cst.CSTNode]:
    """The attribute that is read or probed for on this value, and the expression that does so."""
    parent, call = facts.index.parent(owner), facts.index.call_taking(owner)
    if isinstance(parent, cst.Attribute) and parent.value is owner:
        return None if is_written(facts, parent) else parent.attr.value, parent
    if call and facts.calls(call, "getattr", "hasattr") and argument(call, 0) is owner:
        return text_of(argument(call, 1)), call
    return None, owner


def _needs_old_members(file: File, name: cst.Name) -> bool:
    facts = file.facts
    member, read = _member_read(facts, name)
    if member not in ("error", "status_code") or facts.classes(name) or name in facts.tested:
        return False
    handler = handler_binding(facts, name)
    if not handler or not catches_anything(facts, handler):
        return False
    is_telling = member == "error" and _member_read(facts, read)[0] in ("code", "message", "data")
    return (is_telling and imports_sdk(facts, file.module)) or reaches_client(facts, handler)


@RULE.on(cst.ExceptHandler, anywhere=True)
def handler(node: cst.ExceptHandler, file: File) -> None:
    """Nothing else brings an exception of no known class to the rule below."""
    if node.name and isinstance(node.name.name, cst.Name):
        for name in file.index.named(node.body, node.name.name.value):
            if _needs_old_members(file, name):
                file.job.near_a2a.update(file.index.lineage(name))


@RULE.on(cst.Name)
def old_members(node: cst.Name, file: File) -> str | None:
    is_needed = node in file.index.places and _needs_old_members(file, node)
    return f"{file.support('v03_failure')}({node.value})" if is_needed else None


@RULE.on(cst.Call)
def exception_test(node: cst.Call, file: File) -> str | None:
    if len(node.args) != 2 or not file.facts.calls(node, "isinstance"):
        return None
    value, tested = node.args[0].value, alternatives(node.args[1].value)
    classes = file.facts.classes(value)
    if not classes & _WERE_VALUES or not any(
        is_name(cls, "Exception", "BaseException") for cls in tested
    ):
        return None
    if classes & _WERE_RAISED or len(tested) > 1 or not is_repeatable(value):
        file.differs(node, "an agent's error is now an exception, even where it is returned")
        return None
    return f"{file.rest(node)} and not {file.support('is_agent_error')}({file.code(value)})"
