import libcst as cst

from a2a_codemods.analysis.fields import field_access
from a2a_codemods.analysis.uses import handlers_around, is_written
from a2a_codemods.idioms.calls import call_arguments, call_id
from a2a_codemods.idioms.fields import assigned_field
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes

RULE = Rule(
    id="responses",
    reason="""
        There are no response wrappers. What was a response is now its result, or the `A2AError`
        that the agent answered with, so code that branches on the two keeps its shape.
    """,
    before="""
        from a2a.types import GetTaskResponse, JSONRPCErrorResponse

        def show(response: GetTaskResponse) -> None:
            if isinstance(response.root, JSONRPCErrorResponse):
                print(response.root.error.message)
            else:
                print(response.root.result.id)
    """,
    after="""
        from a2a.types import Task
        from a2a.utils.errors import A2AError

        def show(response: Task | A2AError) -> None:
            if isinstance(response, A2AError):
                print(response.message)
            else:
                print(response.id)
    """,
)

_CONTENT = ("root", "result", "error")
_CATCH_A_MISSING_RESULT = {"AttributeError", "Exception"}


@RULE.on(cst.Call)
def constructor(node: cst.Call, file: File) -> str | None:
    if file.facts.symbol(node.func) not in changes.REPLIES:
        return None
    arguments = call_arguments(file, node)
    content = next((value for name in _CONTENT if (value := arguments[name])), None)
    return file.code(content) if content else None


@RULE.on(cst.Attribute)
def read(node: cst.Attribute, file: File) -> str | None:
    access = field_access(file.facts, node)
    if not access or not access.owners & changes.REPLIES or is_written(file.facts, node):
        return None
    if access.name == "jsonrpc":
        return file.text("2.0")
    if access.name == "id" and (identifier := call_id(file, node.value)):
        return identifier
    if access.name not in _CONTENT:
        file.manual(node, f"there is no JSON-RPC envelope, and so no `{access.name}` of the call")
        return file.with_children_rewritten(node)  # type: ignore[return-value]
    code = file.code(node.value)
    may_be_error = changes.FAILURE in file.facts.classes(node.value)
    is_caught = not _CATCH_A_MISSING_RESULT.isdisjoint(handlers_around(file.facts, node))
    if access.name == "result" and may_be_error and is_caught:
        return f"{file.support('success')}({code})"
    return code


@RULE.on(cst.Assign)
def assign(node: cst.Assign, file: File) -> str | None:
    assigned = assigned_field(file, node)
    if assigned and assigned[1].is_of(changes.REPLIES, *_CONTENT):
        return f"{file.code(assigned[0].value)} = {file.code(node.value)}"
    return None


@RULE.on(cst.Name, cst.Attribute)
def annotation(node: cst.BaseExpression, file: File) -> str | None:
    reply = file.facts.symbol(node)
    if reply not in changes.RESPONSES | changes.SUCCESSES or file.index.field(node) == "func":
        return None
    if is_written(file.facts, node):
        return None
    return " | ".join(map(file.sdk, changes.held_by(reply))) or "None"
