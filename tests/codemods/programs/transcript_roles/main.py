"""Import a chat log and report who said how much."""

import json
from collections import defaultdict
from itertools import groupby

from a2a.types import Message, Part, TextPart
from a2a.utils import get_message_text

LOG = [("user", "hi"), ("user", "anyone there"), ("agent", "yes hello"), ("user", "good")]


def parse(index, speaker, text):
    return Message(role=speaker, message_id=str(index), parts=[Part(root=TextPart(text=text))])


def main() -> None:
    history = [parse(index, *row) for index, row in enumerate(LOG)]
    for role, turns in groupby(history, key=lambda m: m.role):
        print(role.value.capitalize() + ":", " / ".join(get_message_text(m) for m in turns))
    words = defaultdict(int)
    for message in history:
        words[message.role] += len(get_message_text(message).split())
    for role, count in words.items():
        print(role.name, count)
    last = next(m for m in reversed(history) if m.role != "user")
    print(json.dumps({"role": last.role, "task": last.task_id, "text": last.parts[0].root.text}))


if __name__ == "__main__":
    main()
