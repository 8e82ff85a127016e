"""What executors send, and the SDK classes that a library lets its users choose or build."""

import pytest

from tests.codemods.test_calls_and_contexts import migrate, todos

EXECUTOR = """
import uuid
from a2a.server.tasks import TaskUpdater
from a2a.types import Artifact, TaskArtifactUpdateEvent, TaskState, TaskStatus
from a2a.types import TaskStatusUpdateEvent
from a2a.utils import new_text_artifact

def make(name=None):
    return Artifact(artifact_id=name or uuid.uuid4().hex, parts=[])

async def run(updater: TaskUpdater, queue, parts, n):
"""


def event(artifact):
    fields = f"task_id='t', context_id='c', artifact={artifact}, append=True"
    return f"await queue.enqueue_event(TaskArtifactUpdateEvent({fields}))"


@pytest.mark.parametrize(
    ("lines", "outcome"),
    [
        ([event("make()")], "keeps each chunk"),
        (["chunk = new_text_artifact('a', 'b')", event("chunk")], "keeps each chunk"),
        (["await updater.add_artifact(parts, append=n > 0)"], "keeps each chunk"),
        ([event("make('a')")], "now fails"),
        (["await updater.add_artifact(parts, 'a', append=True)"], "now fails"),
        (["await updater.add_artifact(parts, 'a')", event("make('a')")], None),
        (["await updater.add_artifact(parts, 'a', append=n > 0)"], None),
        (
            [
                "a = str(uuid.uuid4())",
                "for n in parts: await updater.add_artifact([], a, append=n)",
            ],
            None,
        ),
    ],
)
def test_a_chunk_needs_an_artifact(lines, outcome):
    migrated = migrate(EXECUTOR + "".join(f"    {line}\n" for line in lines))
    assert [outcome in todo for todo in todos(migrated)] == [True] * bool(outcome)
    assert ("append=False" in migrated.code) == (outcome == "keeps each chunk")


def test_final_is_taken_out_of_a_spread_tuple():
    body = "    args = (TaskState.failed, None, True)\n    await updater.update_status(*args)\n"
    migrated = migrate(EXECUTOR + body)
    assert "args = (TaskState.TASK_STATE_FAILED, None)\n" in migrated.code
    assert not todos(migrated)


def test_auth_required_stays_final_where_a_set_says_so():
    source = """
        from a2a.types import TaskState, TaskStatus, TaskStatusUpdateEvent

        ENDING = {TaskState.completed, TaskState.auth_required}

        def ends(state):
            status = TaskStatus(state=state)
            return TaskStatusUpdateEvent(status=status, final=state in ENDING).final
    """
    assert "in {*FINAL_STATES, TaskState.TASK_STATE_AUTH_REQUIRED}" in migrate(source).code


def test_a_sender_class_stays_a_setting():
    source = """
        from a2a.server.tasks import BasePushNotificationSender
        from a2a.types import PushNotificationConfig

        hook = PushNotificationConfig(url="u")

        def make(client, store, sender=BasePushNotificationSender):
            return sender(client, store)
    """
    code = migrate(source).code
    assert "sender=WholeTaskSender" in code
    assert "return sender(client, store)" in code


@pytest.mark.parametrize(
    ("code", "count"),
    [
        ("class Own(Sender): ...", 1),
        ("class Own(Sender):\n    async def _dispatch_notification(self, task, info): ...", 2),
        ("def make(kind: type[Sender]): return kind(client, store)", 1),
        ("def is_plain(sender: Sender): return isinstance(sender, Sender)", 0),
    ],
)
def test_a_sender_that_remains_the_sdks_is_marked(code, count):
    imports = "from a2a.server.tasks import BasePushNotificationSender as Sender\n"
    assert len(todos(migrate(imports, code))) == count


@pytest.mark.parametrize(("name", "is_kept"), [("builder", True), ("_builder", False)])
def test_a_builder_that_is_handed_out_remains_one(name, is_kept):
    source = f"""
        from a2a.server.apps import A2AStarletteApplication

        class Server:
            def {name}(self):
                return A2AStarletteApplication(self.card, self.handler)

            def app(self):
                return self.{name}().build()
    """
    assert ("A2AStarletteApplication" in migrate(source).support_names) == is_kept


@pytest.mark.parametrize(("path", "is_marked"), [("/tasks/{n}", True), ("/health", False)])
def test_guarded_rest_routes_may_hide_an_apps_own(path, is_marked):
    source = f"""
        from a2a.server.apps import A2ARESTFastAPIApplication

        app = A2ARESTFastAPIApplication(card, handler).build(dependencies=[guard])
        app.get("{path}")(show)
    """
    assert bool(todos(migrate(source))) == is_marked
