"""What each version promises about a stream. No I/O happens here."""

from a2a_translator import vocabulary as words
from a2a_translator.faults import Fault
from a2a_translator.model import (
    Artifact,
    ArtifactUpdate,
    Event,
    Message,
    Part,
    Status,
    StatusUpdate,
    Task,
)
from a2a_translator.vocabulary import PAUSED_STATES, STATES, TERMINAL_STATES, Version


def is_settled(status: Status) -> bool:
    """Whether the agent has stopped working, for good or until it hears from its caller."""
    return status.state in TERMINAL_STATES or status.state in PAUSED_STATES


class StreamRules:
    """Turns the agent's events into those that a caller of one version may expect.

    A 1.0 caller gets a Task first. A 0.3 caller gets `final` on the last event, and never a
    second Task. `opening` is what is known of the task, in case the agent sends none.
    """

    def __init__(self, version: Version, opening: Task | None = None) -> None:
        self.version = version
        self.task: Task | None = None
        """The task's ids and latest status."""
        self.done = False
        self.may_end = False
        self._opening = opening
        # For each artifact, how many parts the caller has, and the last of them.
        self._sent: dict[str | None, tuple[int, Part | None]] = {}

    def accept(self, event: Event) -> list[Event]:
        if type(event) is Message:
            self.may_end = True
            if self.task is None:
                return [event]
            # Neither version's clients take a Message here, so it rides on the task's status.
            return [self._update(Status(self.task.status.state, event), final=False)]
        if type(event) is Task:
            if self.task is not None and self.version == "0.3":
                return self.catch_up(event)
            self.task = Task(event.id, event.status, event.context_id)
            self.may_end = is_settled(event.status)
            for artifact in event.artifacts or ():
                self._count(artifact, append=False)
            return [event]
        assert isinstance(event, StatusUpdate | ArtifactUpdate)
        events = self._open(event) if self.task is None else []
        assert self.task is not None
        if isinstance(event, ArtifactUpdate):
            self.may_end = self.task.status.state in TERMINAL_STATES
            self._count(event.artifact, append=bool(event.append))
        else:
            self.task.status = event.status
            self.done = event.ends_stream
            self.may_end = self.done or is_settled(event.status)
            if self.version == "1.0":
                event.final = None
        events.append(event)
        return events

    def catch_up(self, snapshot: Task) -> list[Event]:
        """The updates that bring the caller from what it has to this snapshot."""
        events = self.missed_artifacts(snapshot)
        if self.task is not None and snapshot.status != self.task.status:
            update = self._update(snapshot.status)
            update.metadata = snapshot.metadata
            events += self.accept(update)
        return events

    def missed_artifacts(self, snapshot: Task) -> list[Event]:
        events: list[Event] = []
        for artifact in snapshot.artifacts or ():
            parts = artifact.parts or []
            count, last = self._sent.get(artifact.artifact_id, (0, None))
            extends = count > 0 and parts[count - 1 : count] == [last]
            if extends and count == len(parts):
                continue
            missed = Artifact(artifact.artifact_id, parts=parts[count:]) if extends else artifact
            events += self.accept(ArtifactUpdate(snapshot.id, missed, snapshot.context_id, extends))
        return events

    def finish(self) -> list[Event]:
        """The agent has no more to say. Raises if its task is still under way."""
        if not self.may_end:
            raise Fault(words.INTERNAL, "The agent's stream ended before its task did.")
        if self.done or self.task is None or self.version == "1.0":
            return []
        # The status's message has been delivered, and clients would add it to history again.
        status = self.task.status
        return [self._update(Status(status.state, None, status.timestamp), final=True)]

    def _open(self, event: StatusUpdate | ArtifactUpdate) -> list[Event]:
        task = self._opening or Task("", Status(STATES["submitted"]))
        task.id, task.context_id = event.task_id, event.context_id or task.context_id
        opened = self.accept(task)
        return opened if self.version == "1.0" else []

    def _update(self, status: Status, final: bool | None = None) -> StatusUpdate:
        assert self.task is not None
        update = StatusUpdate(self.task.id, status, self.task.context_id)
        update.final = final if self.version == "0.3" else None
        return update

    def _count(self, artifact: Artifact, *, append: bool) -> None:
        count, last = self._sent.get(artifact.artifact_id, (0, None)) if append else (0, None)
        parts = artifact.parts or []
        self._sent[artifact.artifact_id] = (count + len(parts), parts[-1] if parts else last)


class Overlap:
    """Drops the chunks that a new subscription repeats from the snapshot taken just after it."""

    def __init__(self, from_snapshot: list[Event]) -> None:
        self._parts = {
            event.artifact.artifact_id: list(event.artifact.parts or ())
            for event in from_snapshot
            if isinstance(event, ArtifactUpdate)
        }

    def repeats(self, event: Event) -> bool:
        if not self._parts or not isinstance(event, ArtifactUpdate):
            return False
        known = self._parts.pop(event.artifact.artifact_id, [])
        chunk = event.artifact.parts or []
        starts = range(len(known)) if event.append else range(min(1, len(known)))
        for start in starts:
            if known[start : start + len(chunk)] == chunk:
                self._parts[event.artifact.artifact_id] = known[start + len(chunk) :]
                return True
        return False
