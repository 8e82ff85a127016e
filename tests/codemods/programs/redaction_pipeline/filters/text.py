import re

from a2a.types import TextPart


def mask_digits(message):
    for part in message.parts:
        if isinstance(body := part.root, TextPart):
            body.text = re.sub(r"\d", "*", body.text)
