"""Adds the header that says which version a request speaks."""

import libcst as cst

from a2a_codemods.analysis import wire
from a2a_codemods.idioms.fields import may_be_none
from a2a_codemods.rewrite.arguments import Arguments, Entries
from a2a_codemods.rewrite.file import File
from a2a_translator import vocabulary


def with_1_0(file: File, call: cst.Call) -> str:
    """The request, speaking 1.0, even if it has no `headers` of its own to say so in."""
    if wire.sender_name(file.facts, call) in wire.OPENERS:
        arguments = Arguments(file, call, ["url"])
        url = file.code(call.args[0].value)
        request = file.member("urllib.request", "Request")
        arguments.put("url", file.call(request, url, headers=f"{{{_header(file, '1.0')}}}"))
        return arguments.render()
    arguments = Arguments(file, call, [])
    spread = next((entry for entry in arguments.entries if entry.label == "**"), None)
    if spread and spread.value and "headers" not in arguments:
        spread.replacement = f"{file.support('with_v10_header')}({file.code(spread.value)})"
        return arguments.render()
    return with_version(file, call, "1.0")


def with_version(file: File, call: cst.Call, version: str) -> str:
    sender = wire.sender_name(file.facts, call)
    positions = {
        "Request": ["url", "data", "headers"],
        "request": ["method", "url", "body", "headers"],
    }
    arguments = Arguments(file, call, positions.get(sender, []))
    headers = arguments["headers"]
    if isinstance(headers, cst.Dict):
        entries = Entries(file, headers)
        entries.put(vocabulary.VERSION_HEADER, file.text(version))
        arguments.put("headers", entries.render())
        return arguments.render()
    items = [_header(file, version)]
    if headers:
        given = file.operand(headers)
        items.insert(0, f"**({given} or {{}})" if may_be_none(file, headers) else f"**{given}")
    arguments.put("headers", file.bracketed("{", items, "}"))
    return arguments.render()


def _header(file: File, version: str) -> str:
    return f"{file.text(vocabulary.VERSION_HEADER)}: {file.text(version)}"
