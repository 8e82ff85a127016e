"""An edited import block is as isort would have it, and a support module holds no extras."""

import pytest

from a2a_codemods import migrate_source
from a2a_codemods.rewrite import support

USES = "\ndef f(a: M, b: Part, c: Role, d: Task): ...\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "from a2a.types import DataPart, Part, Role, Task\n"
            "from a2a.types import Message as M\n",
            "from a2a.types import Message as M\nfrom a2a.types import Part, Role, Task\n",
        ),
        (
            "from a2a.types import (\n    Part, Role,\n    Task, TextPart,\n)\n",
            "from a2a.types import Part, Role, Task\n",
        ),
    ],
)
def test_edited_lines(before, after):
    assert migrate_source(before + USES).code == after + USES


def test_an_import_for_type_checkers_is_not_repeated():
    code = migrate_source(
        "from typing import TYPE_CHECKING, Any\n\n"
        "if TYPE_CHECKING:\n    from fastapi import FastAPI\n\n"
        "from a2a.server.apps import A2AFastAPIApplication\n\n"
        'app: "FastAPI | Any" = A2AFastAPIApplication(card, handler).build()\n'
    ).code
    assert code.count("import FastAPI") == 1
    assert code.startswith("from typing import Any\n\nfrom a2a")


def test_a_local_brings_in_no_definition_of_its_name():
    assert "def converted" not in support.render(["from_v03"], versions=["1.0"])
