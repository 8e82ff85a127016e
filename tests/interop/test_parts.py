"""Content, each way by itself: the agent reports what it got, and makes what it returns."""

from . import rules
from .expectations import received
from .rules import omit
from .stock.steps import COMPLETED, ECHO, OPEN, artifact, text

# Its members look like protocol members, which a careless translation would rename.
NESTED = {
    "kind": "file",
    "role": "user",
    "parts": [{"state": "input-required", "snake_case": None}],
    "values": [3, -2.5, True, "", {}, "é"],
}
PLAIN = [
    text("two\nlines, and data: in one"),
    text("Grüße, 世界 🌍 \u2028 end"),
    {"url": "https://files.example/a%20b.pdf?v=1&w=2", "mediaType": "application/pdf"},
    {"data": NESTED},
]
INLINE_FILES = [
    {"hex": bytes(range(256)).hex(), "mediaType": "application/octet-stream"},
    {"hex": "naïve notes\n".encode().hex(), "mediaType": "text/plain"},
    # Itself valid base64, so guessing from the content how often it was encoded goes wrong.
    {"hex": b"aGVsbG8gd29ybGQh".hex(), "mediaType": "text/plain"},
]
LABELLED = [
    {"text": "noted", "metadata": NESTED},
    {"url": "https://files.example/r", "name": "résumé.pdf", "metadata": {"pages": 2}},
    {"hex": "00ff", "name": "two.bin", "mediaType": "image/png"},
    {"data": {"a": 1}, "metadata": {"schema": "urn:example:a"}},
]


def assert_both_ways(caller, parts):
    assert received(caller, parts=parts)["parts"] == parts
    task = caller.send(OPEN, artifact(*parts), COMPLETED)
    assert task["artifacts"] == [{"id": "result", "parts": parts}]


def test_text_links_and_data(caller):
    assert_both_ways(caller, PLAIN)


def test_inline_files(caller):
    assert_both_ways(caller, INLINE_FILES)


@omit(rules.part_labels_are_dropped)
def test_file_names_and_part_metadata(caller):
    assert_both_ways(caller, LABELLED)


def test_parts_in_a_stream(caller):
    parts = PLAIN + INLINE_FILES
    _task, update, _completed = caller.stream(OPEN, artifact(*parts), COMPLETED)
    assert update["artifact"]["parts"] == parts


@omit(rules.old_caller, rules.part_labels_are_dropped)
def test_what_only_1_0_can_say_comes_back(caller):
    parts = [
        {"data": [1, "two"]},
        {"data": "bare"},
        {"text": "# Title", "mediaType": "text/markdown", "name": "title.md"},
    ]
    task = caller.send(OPEN, ECHO, COMPLETED, parts=parts)
    assert task["artifacts"][0]["parts"] == parts


def test_the_message_and_the_credentials_arrive(caller):
    message = {"id": "first", "role": "user", "contextId": caller.token, "metadata": NESTED}
    report = received(caller, message=message)
    assert {name: report[name] for name in message} == message
    assert report["authorization"] == f"Bearer {caller.token}"


@omit(rules.agent_hides_request_metadata)
def test_request_metadata_arrives(caller):
    assert received(caller, metadata=NESTED)["requestMetadata"] == NESTED
