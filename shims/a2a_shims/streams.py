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
            # 0.3 servers end a stream at any Message. To say `final` for that would be invention.
            self.may_end |= self.task is None or self.version == "1.0"
            if self.task is None:
                return [event]
            # Neither version's clients take a Message here, so it rides on the task's status.
            return [self._update(Status(self.task.status.state, event), final=False)]
        if type(event) is Task:
            if self.task is not None and self.version == "0.3":
                return self.catch_up(event)
            self.task = Task(event.id, event.status, event.context_id)
            self.may_end = is_settled(event.status)
            self.take_as_sent(event)
            return [event]
        assert isinstance(event, (StatusUpdate, ArtifactUpdate))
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
        events = [out for event in self.missing_from(snapshot) for out in self.accept(event)]
        if self.task is not None and snapshot.status != self.task.status:
            update = self._update(snapshot.status)
            update.metadata = snapshot.metadata
            events += self.accept(update)
        return events

    def take_as_sent(self, snapshot: Task) -> None:
        for artifact in snapshot.artifacts or ():
            self._count(artifact, append=False)

    def missing_from(self, snapshot: Task) -> list[ArtifactUpdate]:
        """What the snapshot's artifacts hold that the caller has not been sent."""
        events = []
        for artifact in snapshot.artifacts or ():
            parts = artifact.parts or []
            count, last = self._sent.get(artifact.artifact_id, (0, None))
            extends = count > 0 and parts[count - 1 : count] == [last]
            if extends and count == len(parts):
                continue
            missed = Artifact(artifact.artifact_id, parts=parts[count:]) if extends else artifact
            events.append(ArtifactUpdate(snapshot.id, missed, snapshot.context_id, extends))
        return events

    def finish(self) -> list[Event]:
        """The agent has no more to say. Raises if its task is still under way."""
        if not self.may_end:
            raise self.cut_short()
        if self.done or self.task is None or self.version == "1.0":
            return []
        # The status's message has been delivered, and clients would add it to history again.
        status = self.task.status
        return [self._update(Status(status.state, None, status.timestamp), final=True)]

    def cut_short(self) -> Fault:
        return Fault(words.INTERNAL, "The agent's stream ended before its task did.")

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


class Gap:
    """Puts back the chunks that were sent just before a subscription began.

    `stored` is what was added between two looks at the task, one before the subscription and one
    after. Its tail may come on the stream too, so the stream's first chunk shows where it ends.
    """

    def __init__(self, stored: list[ArtifactUpdate]) -> None:
        self._stored = {update.artifact.artifact_id: update for update in stored}

    def filled(self, batch: list[Event]) -> list[Event]:
        if not self._stored:
            return batch
        events = [] if batch else self._rest()
        for event in batch:
            if isinstance(event, ArtifactUpdate):
                events += self._before(event)
            elif isinstance(event, StatusUpdate) and is_settled(event.status):
                events += self._rest()
            events.append(event)
        return events

    def _before(self, chunk: ArtifactUpdate) -> list[Event]:
        update = self._stored.pop(chunk.artifact.artifact_id, None)
        if update is None or not chunk.append:
            return []
        parts, streamed = update.artifact.parts or [], chunk.artifact.parts
        if streamed and streamed[0] in parts:
            parts = update.artifact.parts = parts[: parts.index(streamed[0])]
        return [update] if parts else []

    def _rest(self) -> list[Event]:
        rest: list[Event] = [*self._stored.values()]
        self._stored.clear()
        return rest
