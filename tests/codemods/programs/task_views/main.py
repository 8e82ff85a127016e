"""Reach tasks through the project's own containers and the standard library's."""

import heapq
from functools import reduce
from typing import NamedTuple

from a2a.types import Part, Task, TaskState, TaskStatus
from a2a.utils import new_data_artifact, new_text_artifact


class Row(NamedTuple):
    id: str
    state: TaskState


class Batch:
    def __init__(self, *tasks):
        self.tasks = list(tasks)

    def __iter__(self):
        yield from self.tasks

    def __getitem__(self, index):
        return self.tasks[index]

    def __enter__(self):
        return self.tasks[-1]

    def __exit__(self, *error):
        return False


class Renderer:
    def render(self, part: Part):
        return getattr(self, f"on_{part.root.kind}")(part.root)

    def on_text(self, part):
        return part.text

    def on_data(self, part):
        return part.data["n"]


def make(name: str, state: TaskState, rank: int) -> Task:
    artifacts = [new_text_artifact("note", name), new_data_artifact("rank", {"n": rank})]
    return Task(id=name, context_id="c", status=TaskStatus(state=state), artifacts=artifacts, metadata={"rank": rank})


def main() -> None:
    batch = Batch(make("a", TaskState.working, 2), make("b", TaskState.failed, 1))
    for name, state in [Row(task.id, task.status.state) for task in batch]:
        print(name, state.value)
    with batch as last:
        print(last.history is None, batch[0].history is None)
    waiting = []
    for task in batch:
        heapq.heappush(waiting, (task.metadata["rank"], task))
    rank, first = heapq.heappop(waiting)
    print(rank, first.history is None, reduce(lambda total, t: total + t.metadata["rank"], batch, 0))
    print([Renderer().render(part) for part in sum((a.parts for a in first.artifacts), [])])  # noqa: RUF017
    by_state = {task.status.state: task.id for task in batch}
    print(by_state.popitem()[0].value, sorted(s.value for s in {TaskState.rejected}.union(by_state)))


if __name__ == "__main__":
    main()
