"""The steps of a script. An agent performs the script that is its message's first part."""

import json

OPEN = {"do": "open"}  # Publishes the Task, unless the message continues one.
ECHO = {"do": "echo"}  # An artifact of the message's other parts.
REPORT = {"do": "report"}  # An artifact whose text says, in JSON, what the agent received.
REFUSE = {"do": "refuse"}  # Raises ContentTypeNotSupportedError. Python agents only.


def script(*steps):
    return {"text": json.dumps({"script": steps})}


def text(value):
    return {"text": value}


def status(state, says=None):
    return {"do": "status", "state": state, "parts": [text(says)] if says else []}


def artifact(*parts, append=False, last=False):
    return {"do": "artifact", "parts": parts, "append": append, "last": last}


def reply(*parts):
    return {"do": "reply", "parts": parts}


def hold(gate, *, pulse=False):
    """Waits until another message releases the gate; with `pulse`, keeps saying `working`."""
    return {"do": "hold", "gate": gate, "pulse": pulse}


def release(gate):
    return {"do": "release", "gate": gate}


def sleep(seconds):
    """For the conformance kits, which cannot release a gate. Python agents only."""
    return {"do": "sleep", "seconds": seconds}


WORKING = status("working")
COMPLETED = status("completed")
