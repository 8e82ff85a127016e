from . import protocol
from .protocol import Message, Part, Role, State, TaskStatus, TextPart


def _note(role, text, number):
    return Message(role=role, message_id=f"n{number}", parts=[Part(root=TextPart(text=text))])


def open_ticket(ref, complaint):
    return protocol.Task(
        id=ref,
        context_id="desk",
        status=TaskStatus(state=State.submitted),
        history=[_note(Role.user, complaint, 0)],
    )


def close(ticket, answer):
    reply = _note(Role.agent, answer, len(ticket.history))
    ticket.history.append(reply)
    ticket.status = TaskStatus(state=State.completed, message=reply)
