import base64

LIMIT = 8


def _size(part):
    if part.root.kind != "file" or not hasattr(part.root.file, "bytes"):
        return 0
    return len(base64.b64decode(part.root.file.bytes))


def drop_large_files(message):
    before = len(message.parts)
    message.parts = [part for part in message.parts if _size(part) <= LIMIT]
    message.metadata = {**(message.metadata or {}), "dropped": before - len(message.parts)}
