"""What happens across a project's modules, and where its support module goes."""

import json

import pytest

USES_SUPPORT = """
    from a2a.types import Task, TaskState

    def state(task: Task = Task(id="t", context_id="c", status={"state": TaskState.working})):
        return task.status.state.value
"""


def test_values_are_followed_into_modules_that_never_mention_a2a(project, codemod):
    root = project(
        {
            "app/__init__.py": "from .cards import CARD\nfrom a2a.types import TextPart\n",
            "app/cards.py": "from a2a.types import AgentCard\nCARD = AgentCard(url='u')\n",
            "app/text.py": "def text_of(part):\n    return part.root.text\n",
            "main.py": """
                from app import CARD, TextPart
                from app.text import text_of
                from a2a.types import Part

                print(text_of(Part(TextPart(text="a"))))
            """,
            "report.py": "import app\nprint(app.CARD.url)\n",
        }
    )
    assert codemod(".").exit_code == 0
    assert "return part.text" in (root / "app/text.py").read_text()
    assert "app.CARD.supported_interfaces[0].url" in (root / "report.py").read_text()
    assert "TextPart" not in (root / "main.py").read_text() + (root / "app/__init__.py").read_text()


def test_a_fixture_is_followed_through_a_conftest_that_imports_no_sdk(project, codemod):
    root = project(
        {
            "app/__init__.py": "from .stores import Store\n",
            "app/stores/__init__.py": "from .memory import Store\n",
            "app/stores/memory.py": """
                from a2a.types import Task

                class Store:
                    def load(self) -> Task: ...
            """,
            "conftest.py": """
                import pytest
                from app import Store

                @pytest.fixture
                def store():
                    return Store()
            """,
            "test_store.py": """
                from a2a.types import Role

                def test_it(store):
                    assert store.load().history[0].role == Role.user
                    assert store.load().artifacts is None
            """,
        }
    )
    codemod(".")
    assert "assert not store.load().artifacts" in (root / "test_store.py").read_text()


def test_fixtures_and_patch_strings_follow_the_code(project, codemod):
    root = project(
        {
            "src/app/__init__.py": "",
            "src/app/agent.py": "from a2a.utils import new_task\nstart = lambda m: new_task(m)\n",
            "tests/conftest.py": """
                import pytest
                from a2a.types import AgentCard

                @pytest.fixture
                def card():
                    yield AgentCard(url="u")
            """,
            "tests/test_agent.py": """
                from unittest.mock import patch
                from app import agent

                @patch("app.agent.new_task")
                def test_it(mocked, card):
                    with patch.object(agent, "new_task"):
                        assert card.url
            """,
        }
    )
    codemod(".")
    test = (root / "tests/test_agent.py").read_text()
    assert test.count('submitted_task"') == 2
    assert "import submitted_task" in (root / "src/app/agent.py").read_text()
    assert "card.supported_interfaces[0].url" in test


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("agent.A2AClient", "agent.jsonrpc_client"),
        ("agent.A2AClient.resubscribe", "a2a.client.transports.JsonRpcTransport.subscribe"),
        ("agent.ClientFactory.connect", "agent.create_client"),
        ("agent.DefaultRequestHandler", "agent.LegacyRequestHandler"),
        ("agent.httpx.AsyncClient", "agent.httpx.AsyncClient"),
        ("a2a.utils.new_agent_text_message", "a2a.helpers.new_text_message"),
    ],
)
def test_patch_targets(old, new, project, codemod):
    agent = """
        import httpx
        from a2a.client import A2AClient, ClientFactory
        from a2a.server.request_handlers import DefaultRequestHandler
    """
    test = f"from unittest.mock import patch\npatch({old!r})\n"
    root = project({"agent.py": agent, "test_agent.py": test})
    codemod(".")
    assert (root / "test_agent.py").read_text().endswith(f"patch({new!r})\n")


@pytest.mark.parametrize("patched", ["uuid4", "other"])
def test_an_import_that_lost_its_use_stays_only_if_it_is_patched(patched, project, codemod):
    agent = """
        from uuid import uuid4
        from a2a.types import GetTaskRequest, TaskQueryParams

        request = GetTaskRequest(id=uuid4().hex, params=TaskQueryParams(id="t"))
    """
    test = f"from agent import request\npatch('agent.{patched}')\n"
    root = project({"agent.py": agent, "test_agent.py": test})
    codemod(".")
    assert ("uuid4" in (root / "agent.py").read_text()) == (patched == "uuid4")


def test_a_module_that_is_only_context_is_not_written(project, codemod):
    cards = "from a2a.types import AgentCard\nCARD = AgentCard(url='u')\n"
    root = project({"cards.py": cards, "main.py": "from cards import CARD\nprint(CARD.url)\n"})
    codemod("main.py")
    assert (root / "cards.py").read_text() == cards
    assert "supported_interfaces" in (root / "main.py").read_text()


@pytest.mark.parametrize(
    ("files", "main", "support"),
    [
        ({"tool.py": USES_SUPPORT}, "from tool import state", "_a2a_support.py"),
        (
            {"app/__init__.py": "", "app/core/__init__.py": "", "app/core/tool.py": USES_SUPPORT},
            "from app.core.tool import state",
            "app/_a2a_support.py",
        ),
        (
            {"app/__init__.py": "X = 1\n", "app/tool.py": "    from . import X" + USES_SUPPORT},
            "from app.tool import state",
            "app/_a2a_support.py",
        ),
        (
            {"space/app/__init__.py": "", "space/app/tool.py": USES_SUPPORT},
            "from space.app.tool import state",
            "space/app/_a2a_support.py",
        ),
        # Scripts that import one another by name, beside a stray __init__.py.
        ({"__init__.py": "", "tool.py": USES_SUPPORT}, "from tool import state", "_a2a_support.py"),
    ],
)
def test_the_support_module_can_be_imported(files, main, support, project, codemod, on_new_sdk):
    root = project({**files, "main.py": f"{main}\nprint(state())\n"})
    codemod(".")
    assert [path.relative_to(root).as_posix() for path in root.rglob("_a2a_*")] == [support]
    assert on_new_sdk(root) == "working\n"


def test_a_fake_agent_that_answers_in_0_3_is_still_understood(project, codemod, on_new_sdk):
    main = """
        import asyncio

        import httpx
        from a2a.client import A2AClient, ClientConfig, ClientFactory
        from a2a.types import AgentCard, GetTaskRequest, TaskQueryParams

        TASK = {"kind": "task", "id": "t", "contextId": "c", "status": {"state": "working"}}

        def answer(request):
            return httpx.Response(200, json={"jsonrpc": "2.0", "id": 1, "result": TASK})

        async def main():
            http = httpx.AsyncClient(transport=httpx.MockTransport(answer))
            params = TaskQueryParams(id="t")
            older = A2AClient(http, url="http://a")
            reply = await older.get_task(GetTaskRequest(id=1, params=params))
            factory = ClientFactory(ClientConfig(httpx_client=http))
            client = factory.create(AgentCard(url="http://a"))
            print(reply.root.result.status.state.value, (await client.get_task(params)).id)

        asyncio.run(main())
    """
    root = project({"main.py": main})
    assert "this stays on 0.3" in codemod(".").output
    assert on_new_sdk(root) == "working t\n"


def test_a_script_s_conditional_import_does_not_place_its_support_module(project, codemod):
    script = USES_SUPPORT + "    if __name__ == '__main__':\n        import lib\n"
    root = project({"lib/__init__.py": USES_SUPPORT, "tool.py": script})
    codemod(".")
    assert "from _a2a_support import" in (root / "tool.py").read_text()


def test_tests_share_the_support_module_of_their_package(project, codemod):
    root = project(
        {
            "src/app/__init__.py": USES_SUPPORT,
            "tests/test_app.py": "    from app import state" + USES_SUPPORT,
        }
    )
    codemod(".")
    assert "from app._a2a_support import" in (root / "tests/test_app.py").read_text()
    assert len(list(root.rglob("_a2a_*"))) == 1


def test_a_later_run_adds_to_the_support_module_and_keeps_edits(project, codemod, on_new_sdk):
    root = project({"tool.py": USES_SUPPORT})
    codemod("tool.py")
    support = root / "_a2a_support.py"
    assert "def plain" not in support.read_text()
    support.write_text(support.read_text().replace('"working"', '"busy"'))
    main = """
        import tool
        from a2a.types import DataPart

        print(tool.state(), DataPart(data={"a": 1}).data["a"])
    """
    project({"main.py": main})
    codemod(".")
    assert on_new_sdk(root) == "busy 1\n"


def test_notebook_cells_share_their_imports(project, codemod):
    def notebook(*sources):
        cells = [{"cell_type": "markdown", "source": ["TextPart é"]}]
        cells += [
            {"cell_type": "code", "source": s.splitlines(True), "outputs": []} for s in sources
        ]
        return json.dumps({"cells": cells, "nbformat": 4}, indent=1, ensure_ascii=False) + "\n"

    shell = "!pip install \\\n  x\n%load_ext y"
    before = (
        "from a2a.types import TextPart",
        shell,
        "# a title\n%%bash\nls -l $x",
        "await f(TextPart(text='a'))",
    )
    after = (
        "from a2a.types import Part",
        shell,
        "# a title\n%%bash\nls -l $x",
        "await f(Part(text='a'))",
    )
    root = project({"n.ipynb": notebook(*before).encode()})
    assert codemod(".").exit_code == 0
    assert (root / "n.ipynb").read_text("utf-8") == notebook(*after)


def test_separate_projects_are_migrated_in_worker_processes(project, codemod):
    root = project({f"p{number}/tool.py": USES_SUPPORT for number in range(12)})
    assert codemod(".").exit_code == 0
    assert len(list(root.glob("*/_a2a_support.py"))) == 12
