"""A workflow that remembers each status it has been through."""

from a2a.types import Artifact, Part, Task, TaskState, TaskStatus, TextPart


class Workflow:
    def __init__(self, name):
        self.task = Task(id=name, context_id="wf", status=TaskStatus(state=TaskState.submitted))
        self.trail = []

    def move(self, state):
        previous = self.task.status
        self.task.status = TaskStatus(state=state)
        self.trail.append(previous)

    def log(self, *lines):
        if self.task.artifacts is None:
            self.task.artifacts = []
        page = Artifact(artifact_id=f"page-{len(self.task.artifacts)}", parts=[])
        self.task.artifacts.append(page)
        for line in lines:
            page.parts.append(Part(root=TextPart(text=line)))

    def keep_last(self, count):
        self.task.artifacts = self.task.artifacts[-count:]


flow = Workflow("deploy")
flow.move(TaskState.working)
flow.log("pull")
flow.log("migrate", "restart")
flow.log("check")
flow.keep_last(2)
flow.move(TaskState.completed)
print([status.state.name for status in [*flow.trail, flow.task.status]])
print({page.artifact_id: [p.root.text for p in page.parts] for page in flow.task.artifacts})
