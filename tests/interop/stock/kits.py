"""What an agent does with a message that holds no script: what the conformance kits expect."""

import os

from .steps import COMPLETED, ECHO, OPEN, WORKING, artifact, reply, sleep, status, text

FILE = {"name": "output.txt", "mediaType": "text/plain"}
INLINE_FILE = {"hex": b"file content".hex(), **FILE}
PATIENCE = float(os.environ.get("TCK_STREAMING_TIMEOUT", "2"))


def producing(*steps):
    return [OPEN, WORKING, *steps, COMPLETED]


ORDINARY = {
    "complete": producing(ECHO),
    "ask": [OPEN, WORKING, status("input-required", "Anything else?")],
}

BY_MESSAGE_ID = {
    "tck-complete-task": [OPEN, status("completed", "Hello from TCK")],
    "tck-input-required": [OPEN, status("input-required")],
    "tck-reject-task": [OPEN, status("rejected", "rejected")],
    "tck-message-response": [reply(text("Direct message response"))],
    "tck-artifact-text": producing(artifact(text("Generated text content"))),
    "tck-artifact-file": producing(artifact(INLINE_FILE)),
    "tck-artifact-file-url": producing(artifact({"url": "https://example.com/output.txt", **FILE})),
    "tck-artifact-data": producing(artifact({"data": {"key": "value", "count": 42}})),
    "tck-stream-001": producing(artifact(text("Stream hello from TCK"))),
    "tck-stream-002": [OPEN, COMPLETED],
    "tck-stream-003": producing(artifact(text("Stream task lifecycle"))),
    "tck-stream-ordering-001": producing(artifact(text("Ordered output"))),
    "tck-stream-artifact-text": producing(artifact(text("Streamed text content"))),
    "tck-stream-artifact-file": producing(artifact(INLINE_FILE)),
    "tck-stream-artifact-chunked": producing(
        artifact(text("chunk-1 ")), artifact(text("chunk-2"), append=True, last=True)
    ),
    "test-resubscribe-message-id": producing(*[sleep(PATIENCE / 2), WORKING] * 4),
}


def script_for(message_id, ordinary):
    prefixes = [prefix for prefix in BY_MESSAGE_ID if message_id.startswith(prefix)]
    return BY_MESSAGE_ID[max(prefixes, key=len)] if prefixes else ORDINARY[ordinary]
