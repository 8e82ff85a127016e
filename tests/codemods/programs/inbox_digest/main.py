"""Summarise an inbox, one line per attachment."""

import a2a.types as t


def describe(part: t.Part) -> str:
    match part.root:
        case t.TextPart(text=""):
            return "blank"
        case t.TextPart(text=body):
            return f"{len(body.split())} words"
        case t.DataPart() as form:
            return "form with " + ", ".join(sorted(form.data))
        case t.FilePart(file=t.FileWithUri(uri=link)):
            return f"link to {link}"
        case _:
            return "inline file"


INBOX = [
    t.Message(
        messageId="a",
        role=t.Role.user,
        parts=[t.Part(t.TextPart(text="is the lift fixed")), t.Part(t.TextPart(text=""))],
    ),
    t.Message(
        messageId="b",
        contextId="building-7",
        role=t.Role.agent,
        parts=[
            t.Part(t.DataPart(data={"ticket": "L-19", "floor": 4})),
            t.Part(t.FilePart(file=t.FileWithUri(uri="https://files.test/lift.jpg"))),
            t.Part(t.FilePart(file=t.FileWithBytes(bytes="b2s=", name="ack.txt"))),
        ],
    ),
]

for mail in INBOX:
    arrow = ">>" if mail.role is t.Role.user else "<<"
    thread = "new thread" if mail.context_id is None else mail.context_id
    print(arrow, mail.message_id, f"({thread}, from {mail.role.value})")
    for line in map(describe, mail.parts):
        print("  ", line)
