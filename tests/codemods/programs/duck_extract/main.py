from a2a.types import (
    Artifact,
    DataPart,
    FilePart,
    FileWithUri,
    Part,
    Task,
    TaskState,
    TaskStatus,
    TextPart,
)
from a2a.utils.message import new_agent_text_message
from extract import result_text

mixed = [
    Part(root=TextPart(text="forecast:")),
    Part(root=DataPart(data={"rain": True})),
    Part(root=FilePart(file=FileWithUri(uri="https://maps.test/radar.png"))),
]
results = [
    new_agent_text_message("ask me about the weather"),
    Task(
        id="1",
        context_id="c",
        status=TaskStatus(state=TaskState.completed),
        artifacts=[Artifact(artifact_id="a", parts=mixed)],
    ),
    Task(
        id="2",
        context_id="c",
        status=TaskStatus(state=TaskState.failed, message=new_agent_text_message("no such city")),
    ),
    Task(id="3", context_id="c", status=TaskStatus(state=TaskState.working)),
]
for result in results:
    print(result_text(result))
