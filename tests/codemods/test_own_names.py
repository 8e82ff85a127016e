"""The project's own classes are told from the SDK's, in whichever module they are."""

import pytest

from a2a_codemods import migrate_source
from a2a_codemods.findings import TODO

MINE = """
    from pydantic import BaseModel

    class AgentCard(BaseModel):
        url: str
"""
CALL = 'AgentCard(url="u", icon="i")'


@pytest.fixture
def migrated(project, codemod):
    def run(main):
        root = project({"mine.py": MINE, "main.py": main})
        codemod(root)
        return (root / "main.py").read_text()

    return run


@pytest.mark.parametrize(
    "later",
    ["from mine import AgentCard", "from elsewhere import AgentCard", "class AgentCard: ..."],
)
def test_a_later_definition_hides_the_sdks(migrated, later):
    code = migrated(
        f"from a2a.types import AgentCard, Role\n{later}\ndef f():\n    return {CALL}, Role.user\n"
    )
    assert f"{CALL}, Role.ROLE_USER" in code and TODO not in code


def test_a_hidden_import_is_neither_kept_nor_used(migrated):
    code = migrated("""
        from a2a.types import FilePart, Part, TextPart
        from mine import FilePart, Part

        def f():
            return Part(), FilePart(), TextPart(text="x")
    """)
    assert 'Part(), FilePart(), A2APart(text="x")' in code and TODO not in code


def test_the_sdks_hides_an_earlier_definition(migrated):
    imports = "from mine import AgentCard\nfrom a2a.types import AgentCard\n"
    code = migrated(f"{imports}def f():\n    return {CALL}\n")
    assert "supported_interfaces" in code and TODO not in code


def test_a_keyword_that_may_be_the_projects_is_not_dropped_silently(migrated):
    imports = "from a2a.types import AgentCard\nif input():\n    from mine import AgentCard\n"
    assert "`icon` is left out" in migrated(f"{imports}def f():\n    return {CALL}\n")


@pytest.mark.parametrize("value", ["card", 'AgentCard(url="u")', 'mine.AgentCard(url="u")'])
def test_a_model_from_another_module_is_seen_in_data(migrated, value):
    code = migrated(f"""
        import mine
        from a2a.types import DataPart
        from mine import AgentCard

        def send(card: AgentCard):
            return DataPart(data={{"card": {value}}})
    """)
    assert '.model_dump(mode="json")' in code and TODO in code


def test_a_base_from_another_module_makes_a_pydantic_field(migrated):
    code = migrated("""
        from a2a.types import TaskState
        from mine import AgentCard

        class Reply(AgentCard):
            state: TaskState
    """)
    assert "state: StateField" in code


def test_an_alias_that_pydantic_cannot_read_is_marked(migrated):
    code = migrated("""
        from a2a.types import TaskState
        from pydantic import BaseModel

        States = list[TaskState]

        class Reply(BaseModel):
            states: States
    """)
    assert "pydantic cannot validate `States`" in code


SIBLINGS = """
from a2a.types import Task

class Base:
    def take(self, value): ...

class Other(Base):
    def take(self, value):
        return value.status.state.value

class Mixin(Base):
    def run(self, task: Task):
        super().take(task)
"""


def test_super_reaches_a_sibling_only_where_a_class_mixes_both_in():
    assert "state_text" not in migrate_source(SIBLINGS).code
    assert "state_text" in migrate_source(f"{SIBLINGS}\nclass Both(Mixin, Other): ...\n").code
