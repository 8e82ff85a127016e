"""A library has users whose code the codemod never sees, and some of them lack the SDK."""

import pytest

from a2a_codemods.findings import TODO

SHARED = {
    "pkg/__init__.py": "",
    "pkg/log.py": """
        def debug(text, *values):
            if values:
                print(f"{text}: {values}")
            else:
                print(text)
    """,
    "pkg/remote.py": """
        from a2a.types import Task

        from .log import debug

        def show(task: Task):
            debug("task", task)
    """,
}
WITHOUT_THE_SDK = """
    import sys
    sys.modules.update(dict.fromkeys([name for name in sys.modules if name.startswith("a2a")]))
    from pkg.log import debug
    debug("hello")
"""


@pytest.mark.parametrize(
    "pyproject",
    [
        '[project]\nname = "pkg"\n[project.optional-dependencies]\na2a = [\n  "a2a-sdk<1",\n]\n',
        '[tool.poetry.dependencies]\na2a-sdk = { version = "^0.3", optional = true }\n',
    ],
)
def test_a_module_that_ran_without_an_optional_sdk_still_does(
    pyproject, project, codemod, on_new_sdk
):
    root = project({**SHARED, "pyproject.toml": pyproject})
    codemod(".")
    assert "only an extra" in (root / "pkg/log.py").read_text()
    assert on_new_sdk(project({"main.py": WITHOUT_THE_SDK})) == "hello\n"


def test_a_required_sdk_is_imported_at_the_top(project, codemod):
    root = project({**SHARED, "pyproject.toml": '[project]\ndependencies = ["a2a-sdk<1"]\n'})
    codemod(".")
    assert (root / "pkg/log.py").read_text().startswith("from ._a2a_support import")


def test_an_exported_helper_keeps_its_name_and_its_arguments(project, codemod, on_new_sdk):
    exporter = """
        from a2a.utils import new_agent_text_message, new_task

        __all__ = ["new_agent_text_message", "new_task"]
        GREETING = new_agent_text_message("hi", "c1")
    """
    root = project({"pkg/__init__.py": exporter})
    assert codemod(".").exit_code == 0
    user = """
        import pkg
        message = pkg.new_agent_text_message("hi", "c2")
        print(pkg.GREETING.context_id, pkg.new_task(request=message).context_id)
    """
    assert on_new_sdk(project({"main.py": user})) == "c1 c2\n"
    assert TODO not in (root / "pkg/__init__.py").read_text()


def test_an_import_that_is_hidden_from_the_linter_stays_and_stays_hidden(project, codemod):
    root = project({"compat.py": "from a2a.utils import get_message_text  # noqa: F401\n"})
    codemod(".")
    moved = "from a2a.helpers import get_message_text  # noqa: F401\n"
    assert (root / "compat.py").read_text() == moved


def test_a_package_that_exports_a_module_which_is_gone_still_imports(project, codemod, on_new_sdk):
    exporter = """
        from a2a.server.apps import *
        from a2a.types import TextPart

        part = TextPart(text="a")
    """
    root = project({"pkg/__init__.py": exporter})
    assert codemod(".").exit_code == 1
    assert "1.x has no a2a.server.apps" in (root / "pkg/__init__.py").read_text()
    assert on_new_sdk(project({"main.py": "import pkg\nprint(pkg.part.text)\n"})) == "a\n"
