"""Why a scenario leaves a cell out. Each rule names something that a stock SDK cannot do."""

import pytest

from .matrix import Peer
from .sdks import GRPC, JS1, JS3, JSONRPC, PY1, PY3, REST


def omit(*rules):
    # One tuple, because pytest would take a lone function for the test to be marked.
    return pytest.mark.omit(rules)


def old_caller(cell):
    return cell.caller.version == "0.3"


def new_caller(cell):
    return cell.caller.version == "1.0"


def untouched(cell):
    """Nothing is translated, so the stock agent's own behaviour shows."""
    return cell.untouched


def caller_drops_append(cell):
    return cell.caller == Peer(JS3, REST)


def part_labels_are_dropped(cell):
    """The 0.3 proto of the JS SDK has no file name and no part metadata."""
    return Peer(JS3, REST) in (cell.caller, cell.agent)


def agent_hides_request_metadata(cell):
    return cell.agent.sdk == JS3


def agent_cannot_raise(cell):
    """The JS servers turn an executor's error into a failed task."""
    return cell.agent.sdk.is_js


def agent_needs_a_task_first(cell):
    """Only the Python 0.3 server makes up the Task when an executor starts with an update."""
    return cell.agent.sdk != PY3


def later_turns_lack_a_task(cell):
    """The Python 1.x server starts a later turn with whatever the executor emits."""
    return cell.untouched and cell.agent.sdk == PY1


def agent_garbles_stream_errors(cell):
    """On 0.3 REST, Python breaks the connection and JS answers 500, whatever the error."""
    return cell.agent.version == "0.3" and cell.agent.binding == REST


def garbled_stream_errors_pass_through(cell):
    """Elsewhere the bridge can ask for the task, and so learn the true error."""
    return cell.untouched and agent_garbles_stream_errors(cell)


def caller_garbles_subscribe_errors(cell):
    """The Python 0.3 REST client reports 400 for any answer that is not a stream."""
    return cell.caller == Peer(PY3, REST)


def agent_replays_a_finished_task(cell):
    """0.3 leaves such a subscription open to choice. The bridge refuses it, as Python does."""
    return cell.untouched and cell.agent.sdk == JS3


def send_ignores_history_length(cell):
    return cell.untouched and cell.agent.sdk == JS3


def push_bodies_clash(cell):
    """The JS 0.3 REST client creates a config in a form that no 0.3 server takes."""
    return cell.untouched and cell.caller == Peer(JS3, REST)


def agent_cannot_list_or_delete_push(cell):
    return cell.agent.sdk == PY3 and cell.agent.binding != JSONRPC


def caller_cannot_list_or_delete_push(cell):
    return cell.caller.sdk == PY3


def only_the_first_push_config_is_readable(cell):
    """The Python 0.3 server ignores the config id, so any other has to be found in a list."""
    return cell.agent.sdk == PY3 and (cell.untouched or agent_cannot_list_or_delete_push(cell))


def agent_omits_a_webhook_header(cell):
    """No 0.3 sender adds Authorization, and the JS 1.x sender then drops the token."""
    return not cell.crosses_versions and (cell.agent.version == "0.3" or cell.agent.sdk == JS1)


def agent_echoes_no_extensions(cell):
    return cell.agent.sdk != JS1 and cell.agent not in (Peer(PY3, JSONRPC), Peer(PY3, GRPC))


def caller_hides_response_headers(cell):
    return cell.caller.binding == GRPC
