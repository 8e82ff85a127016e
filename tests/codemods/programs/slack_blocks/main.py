"""Turn task updates into chat blocks, whose dicts look a little like A2A's."""

import json

from a2a.types import Artifact, DataPart, Part, Task, TaskState, TaskStatus, TextPart
from a2a.utils import new_agent_text_message


def blocks_for(task):
    blocks = [{"kind": "header", "text": task.id, "state": task.status.state.value}]
    for artifact in getattr(task, "artifacts", None) or []:
        for part in artifact.parts:
            content = getattr(part, "root", part)
            if (text := getattr(content, "text", None)) is not None:
                blocks.append({"kind": "text", "text": text})
            elif hasattr(content, "data"):
                blocks.append({"kind": "data", "data": dict(content.data)})
    footer = task.status.message or new_agent_text_message("no comment")
    blocks.append({"kind": "footer", "role": "agent", "text": footer.parts[0].root.text})
    return blocks


report = Artifact(
    artifact_id="r",
    parts=[
        Part(root=TextPart(text="2 alerts")),
        Part(root=DataPart(data={"hosts": ["db1", "db2"]})),
    ],
)
for task in (
    Task(
        id="scan",
        context_id="ops",
        status=TaskStatus(state=TaskState.completed),
        artifacts=[report],
    ),
    Task(
        id="patch",
        context_id="ops",
        status=TaskStatus(
            state=TaskState.rejected, message=new_agent_text_message("change freeze")
        ),
    ),
):
    for block in blocks_for(task):
        print("*" if block["kind"] == "text" else " ", json.dumps(block, sort_keys=True))
