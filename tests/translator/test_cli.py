import json
import re

import pytest
from click.testing import CliRunner

from a2a_translator.cli import main

from .test_library import NEW_TASK, OLD_TASK, call

OLD_LINE = json.dumps(OLD_TASK | {"metadata": {"é": "☃\u2028"}}, ensure_ascii=False)
NEW = NEW_TASK | {"metadata": {"é": "☃\u2028"}}


@pytest.fixture
def translate(tmp_path):
    def run(content, *flags, encoding="utf-8"):
        file = tmp_path / "mes tâches.json"
        file.write_bytes(content.encode(encoding))
        return CliRunner().invoke(main, ["--to", "1.0", *flags, str(file)])

    return run


def lines(result):
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_json_lines_as_people_save_them(translate, encoding, end):
    content = end.join(["", OLD_LINE, "  ", OLD_LINE])
    assert lines(translate(content, encoding=encoding)) == [NEW, NEW]


def test_standard_input():
    assert lines(CliRunner().invoke(main, ["--to", "1.0"], input=OLD_LINE)) == [NEW]


def test_indented_json_stays_indented(translate):
    result = translate(json.dumps([OLD_TASK, OLD_TASK], indent=4))
    assert json.loads(result.stdout) == [NEW_TASK, NEW_TASK]
    assert result.stdout.startswith('[\n  {\n    "id"')


def test_a_logged_response_is_read_with_its_request(translate):
    response = {"jsonrpc": "2.0", "id": 1, "result": OLD_TASK}
    log = [call("tasks/get", id="t"), response, call("tasks/resubscribe", id="t"), response]
    results = [line.get("result") for line in lines(translate("\n".join(map(json.dumps, log))))]
    assert results == [None, NEW_TASK, None, {"task": NEW_TASK}]


def test_an_sse_capture(translate):
    frame = json.dumps({"jsonrpc": "2.0", "id": 1, "result": OLD_TASK}, indent=1)
    data = "".join(f"data: {line}\r\n" for line in frame.splitlines())
    ping, event, _ = translate(f": ping\r\n\r\nid: 7\r\n{data}").stdout.split("\n\n")
    assert ping == ": ping"
    assert json.loads(event.removeprefix("id: 7\ndata: "))["result"] == {"task": NEW_TASK}


def test_losses_go_to_standard_error(translate):
    content = f"{OLD_LINE}\n{json.dumps(OLD_TASK | {'colour': 1})}"
    result = translate(content)
    assert lines(result) == [NEW, NEW_TASK]
    assert "tâches.json:2: lost $.colour: not in A2A [unknown-member]" in result.stderr
    assert translate(content, "--strict").exit_code == 1


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ('{"kind": "task", "id": "t", "status": {"state": "odd"}}', "json:3: $.status: 'odd'"),
        ('{"kind": "task", "id"', "json:3: $: not valid JSON"),
        ('[{"text": "a"}, {"text": 1}]', "json:3: $[1].text"),
    ],
)
def test_an_error_names_the_file_line_and_path(translate, bad, message):
    result = translate(f"{OLD_LINE}\n\n{bad}\n{OLD_LINE}\n")
    assert result.exit_code == 1
    assert message in result.stderr


def test_an_unreadable_file_is_named(translate):
    latin = translate('{"text": "é"}', encoding="latin-1")
    assert re.search(r"json:1: .*UTF-8", latin.stderr)
    assert "missing.json" in CliRunner().invoke(main, ["--to", "1.0", "missing.json"]).stderr


def test_the_output_of_curl_with_headers(translate):
    capture = 'HTTP/1.1 404 Not Found\r\ncontent-length: 17\r\n\r\n{"message": "No"}'
    assert lines(translate(capture))[0]["error"]["status"] == "NOT_FOUND"


def test_a_syntax_error_is_placed_within_an_indented_document(translate):
    assert "json:3: $" in translate('{\n "text": "a",\n "b": oops\n}').stderr
