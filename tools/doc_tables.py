"""Rewrites the tables in the docs that come from code: `python -m tools.doc_tables`."""

import re
from pathlib import Path
from typing import get_origin

from a2a_shims import cli
from a2a_shims.sidecar.settings import SidecarSettings
from a2a_translator import vocabulary as words

DOCS = Path(__file__).parent.parent / "docs"


def table(columns, rows):
    lines = [f"| {' | '.join(cells)} |\n" for cells in (columns, *rows)]
    return "".join([lines[0], f"|{'---|' * len(columns)}\n", *lines[1:]])


def code(*values):
    return [f"`{value}`" if value else "none" for value in values]


def setting(name, field):
    repeats = " *" * (get_origin(field.annotation) is tuple)
    usage = f"{cli.flag(name)} {cli.metavar(name, field)}".replace("|", "\\|")
    return f"`{usage}`{repeats}", cli.described(field)


TABLES = {
    "operations": table(
        ("0.3 JSON-RPC", "1.0 JSON-RPC", "0.3 REST", "1.0 REST"),
        (
            code(op.old_name, op.name, op.old_route and f"{op.verb} {op.old_route}", op.route)
            for op in words.OPERATIONS
        ),
    ),
    "enums": table(
        ("0.3", "1.0"),
        (code(*pair) for pair in [*words.ROLES.items(), *words.STATES.items()][1:]),
    ),
    "errors": table(
        ("Code", "Reason", "0.3 HTTP", "1.0 HTTP and gRPC"),
        (
            (str(kind.code), f"`{kind.reason}`", str(kind.old_http), f"{kind.http} {kind.status}")
            for kind in words.ERRORS
        ),
    ),
    "settings": table(
        ("Flag", "Meaning"), (setting(*each) for each in cli.ordered_fields(SidecarSettings))
    ),
}


def current(page):
    return re.sub(
        rf"(<!-- ({'|'.join(TABLES)}) -->\n).*?(<!-- /\2 -->)",
        lambda match: match[1] + TABLES[match[2]] + match[3],
        page,
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    for file in DOCS.glob("*.md"):
        file.write_text(current(file.read_text("utf-8")), "utf-8")
