"""The support module imports in every way that the module which needs it could be started."""

import pytest

TOOL = """\
from a2a.types import Task, TaskState

def state(task: Task = Task(id="t", context_id="c", status={"state": TaskState.working})):
    return task.status.state.value
"""
SCRIPT = f"{TOOL}print(state())\n"
GUARDED = f"{TOOL}if __name__ == '__main__':\n    print(state())\n"
CALLER = "from .m import state\nprint(state())\n"
FALLBACK = "try:\n    from .other import X\nexcept ImportError:\n    from other import X\n"


@pytest.mark.parametrize(
    ("files", "starts"),
    [
        ({"a/b/__init__.py": "", "a/b/__main__.py": CALLER, "a/b/m.py": TOOL}, [".:a.b", "a:b"]),
        (
            {
                "a/__init__.py": "",
                "a/b/__init__.py": CALLER,
                "a/b/m.py": TOOL,
                "a/b/__main__.py": "",
            },
            [".:a.b", "a:b"],
        ),
        ({"a/b/__init__.py": "", "a/b/__main__.py": SCRIPT}, [".:a.b", "a:b", "a/b:"]),
        ({"pyproject.toml": "", "app/m.py": SCRIPT}, [".:app.m", "app:m"]),
        ({"tests/test_m.py": GUARDED}, [".:tests.test_m", "tests:test_m"]),
        ({"pkg/__init__.py": "", "pkg/m.py": SCRIPT}, [".:pkg.m", "pkg:m"]),
        ({"pkg/__main__.py": CALLER, "pkg/m.py": GUARDED}, [".:pkg", "pkg:m"]),
        ({"pkg/other.py": "X = 1", "pkg/m.py": FALLBACK + SCRIPT}, [".:pkg.m", "pkg:m"]),
        ({"my-agent/__init__.py": "", "my-agent/m.py": SCRIPT}, [".:my-agent.m", "my-agent:m"]),
        (
            {
                "src/__init__.py": "",
                "src/pkg/__init__.py": "",
                "src/pkg/__main__.py": CALLER,
                "src/pkg/m.py": TOOL,
                "test_it.py": "from src.pkg.m import state",
            },
            [".:src.pkg", "src:pkg"],
        ),
        ({"lib.py": "", "my-tools/m.py": f"import lib\n{SCRIPT}"}, [".:my-tools.m"]),
    ],
)
def test_every_start_finds_the_support_module(files, starts, project, codemod, on_new_sdk):
    """A start is an entry of sys.path and the module run from it, or the folder itself."""
    root = project(files)
    assert codemod(".").exit_code == 0
    assert codemod("--check", ".").exit_code == 0
    for entry, module in (start.split(":") for start in starts):
        run = f"run_module({module!r}" if module else f"run_path({entry!r}"
        main = f"import runpy, sys\nsys.path[0] = {str(root / entry)!r}\n"
        project({"main.py": f"{main}runpy.{run}, run_name='__main__')\n"})
        assert on_new_sdk(root) == "working\n"


def test_a_script_at_the_top_of_its_project_gets_a_plain_import(project, codemod):
    root = project({"agent/pyproject.toml": "", "agent/m.py": SCRIPT})
    codemod(".")
    assert "\nfrom _a2a_support import state_text\n" in (root / "agent/m.py").read_text()


def test_a_later_run_adds_to_an_import_made_either_way(project, codemod, on_new_sdk):
    root = project({"app/m.py": SCRIPT})
    codemod(".")
    more = "from a2a.types import DataPart\nprint(DataPart(data={'a': 1}).data['a'])\n"
    project({"app/m.py": (root / "app/m.py").read_text() + more})
    codemod(".")
    project({"main.py": "import app.m\n"})
    assert on_new_sdk(root) == "working\n1\n"
