from a2a import types as wire
from inventory import Part, Repair, TaskState


def as_message(repair):
    parts = [
        wire.Part(root=wire.TextPart(text=part.text))
        for part in repair.parts
        if part.kind == "text"
    ]
    return wire.Message(role=wire.Role.agent, message_id="r", parts=parts)


job = Repair(
    state=TaskState.working,
    parts=[
        Part(kind="text", text="chain worn"),
        Part(kind="file", text="flat file", metadata={"mm": 200}),
    ],
)
print(job.state.value, job.state == "working", job.final, job.url)
print([part.metadata is None for part in job.parts], job.parts[1].metadata.get("mm"))
print(job.model_copy(update={"final": True, "state": TaskState.completed}).model_dump(mode="json"))
print(job.get_card())
print([part.root.text for part in as_message(job).parts])
