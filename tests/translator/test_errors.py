import pytest

from a2a_translator import downgrade, upgrade, validate
from a2a_translator.faults import ERROR_INFO
from a2a_translator.vocabulary import ERRORS

RETRY = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "3s"}


def rpc_error(**error):
    return {"jsonrpc": "2.0", "id": 1, "error": {"message": "No", **error}}


def info(reason, **members):
    return {"@type": ERROR_INFO, "reason": reason, "domain": "a2a-protocol.org", **members}


@pytest.mark.parametrize("kind", ERRORS, ids=lambda kind: kind.reason)
def test_every_status_becomes_a_problem_and_comes_back(kind):
    details = [info(kind.reason, metadata={"taskId": "t"}), RETRY]
    status = {"error": {"code": kind.http, "status": kind.status, "message": "No"}}
    status["error"]["details"] = details
    problem = downgrade(status)
    assert problem["type"].startswith("https://a2a-protocol.org/errors/")
    assert (problem["status"], problem["code"]) == (kind.old_http, kind.code)
    assert (problem["detail"], problem["message"], problem["taskId"]) == ("No", "No", "t")
    assert upgrade(problem) == status


@pytest.mark.parametrize("data", ["text", 0, {"n": 3.0}, [1, {"a": None}]])
def test_free_form_data_survives(data):
    upgraded = upgrade(rpc_error(code=-32001, data=data))
    validate(upgraded, "1.0")
    assert upgraded["error"]["data"][0] == info("TASK_NOT_FOUND")
    assert downgrade(upgraded) == rpc_error(code=-32001, data=data)


def test_typed_details_survive():
    error = rpc_error(code=-32001, data=[info("TASK_NOT_FOUND", metadata={"a": "b"}), RETRY])
    assert upgrade(downgrade(error)) == error


def test_an_applications_own_code_survives_the_http_form():
    assert downgrade(upgrade({"code": -31999, "message": "Over quota"}))["code"] == -31999


def test_an_applications_own_problem_survives():
    problem = {"type": "urn:quota", "title": "Quota", "status": 429, "detail": "No", "left": 0}
    status = upgrade(problem)["error"]
    assert (status["code"], status["status"]) == (429, "RESOURCE_EXHAUSTED")
    assert downgrade({"error": status}).items() >= problem.items()


def test_python_0_3_errors_are_named_by_their_status():
    error = upgrade({"message": "Done already"}, http_status=409)["error"]
    assert error["details"] == [info("TASK_NOT_CANCELABLE")]


@pytest.mark.parametrize(
    "error",
    [
        {"code": 409, "status": "ALREADY_EXISTS"},
        {"code": 400, "status": "FAILED_PRECONDITION"},
        {"code": 503, "status": "UNAVAILABLE", "details": [info("INTERNAL_ERROR")]},
        {"code": 401, "status": "UNAUTHENTICATED", "details": [info("INVALID_REQUEST")]},
    ],
)
def test_a_status_that_says_more_than_its_reason_survives(error):
    status = {"error": error | {"message": "No"}}
    problem = downgrade(status)
    assert problem["status"] == error["code"]
    assert problem["code"] in (-32600, -32603)
    assert upgrade(problem) == upgrade(status) == status


def test_a_problem_of_another_type_is_named_by_its_code():
    problem = {"type": "about:blank", "status": 409, "detail": "No", "code": -32002}
    assert upgrade(problem)["error"]["details"] == [info("TASK_NOT_CANCELABLE")]


def test_an_applications_own_code_keeps_its_reason():
    error = rpc_error(code=-32050, data=[info("TASK_NOT_FOUND")])
    assert upgrade(downgrade(error)) == error


def test_an_unfamiliar_error_body_is_kept():
    body = {"error": "invalid_token", "error_description": "Expired"}
    assert downgrade(upgrade(body, http_status=401))["error_description"] == "Expired"
