"""Which versions a parsed card lists, and which classes are taken for a client's stand-ins."""

import textwrap

import pytest

from a2a_codemods import migrate_source
from a2a_codemods.findings import TODO

PRELUDE = """
import json
from a2a.client import Client
from a2a.server.apps import A2AStarletteApplication
from a2a.types import AgentCard

def theirs(text):
    return AgentCard(**json.loads(text))
"""
SERVED = {
    "a function's result": """
        def load(path):
            return AgentCard.model_validate(json.load(open(path)))

        app = A2AStarletteApplication(load("card.json"), handler).build()
    """,
    "an attribute": """
        class Host:
            def __init__(self, text):
                self.card = AgentCard.model_validate_json(text)

            def app(self):
                return A2AStarletteApplication(agent_card=self.card, http_handler=handler).build()
    """,
    "an argument from a loop": """
        def serve(card: AgentCard):
            return A2AStarletteApplication(card, handler).build()

        for each in [AgentCard(**entry) for entry in json.load(source)]:
            serve(each)
    """,
    "the project's own literal": """
        FIELDS = {"name": "n", "url": "http://here/"}
        card = AgentCard(**FIELDS, **overrides)
    """,
}


@pytest.mark.parametrize("name", SERVED)
def test_only_the_projects_own_card_lists_1_0(name):
    code = migrate_source(PRELUDE + textwrap.dedent(SERVED[name])).code
    assert "parse_v03(v03.AgentCard, json.loads(text))" in code
    assert code.count('"1.0"') == 1, code


FAKE = """
class Double:
    async def send_message(self, message):
        yield message

    async def resubscribe(self, request):
        yield request
"""
USER = """
from a2a.client import Client

async def follow(client: Client, query):
    return client.resubscribe(query)
"""


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_a_tests_double_fakes_the_sdk_unless_the_project_has_such_a_class(
    is_wrapped, tmp_path, codemod
):
    (tmp_path / "agent.py").write_text(USER + FAKE.replace("Double", "Own") * is_wrapped)
    (test := tmp_path / "test_agent.py").write_text("from agent import follow\n" + FAKE)
    codemod(tmp_path)
    assert ("def subscribe" in test.read_text()) != is_wrapped
    assert TODO not in test.read_text()
