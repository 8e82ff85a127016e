"""A sidecar that cannot start says why in one line, and what to do."""

import socket
import sys

import pytest
from click.testing import CliRunner

from a2a_shims.cli import main
from a2a_shims.sidecar import logs, server, startup
from tests.interop.processes import HOST

from .pem import Authority


@pytest.fixture
def refusal(monkeypatch, tmp_path):
    """The last line of a start that fails with these flags."""
    monkeypatch.setattr(logs, "configure", lambda level: None)
    monkeypatch.setattr(startup, "raise_open_file_limit", lambda: None)
    monkeypatch.setattr(server, "_work", lambda *_: pytest.fail("it started"))

    def start(*flags):
        words = ["serve", "--upstream", HOST, "--port", 0, "--state-dir", tmp_path, *flags]
        result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
        *usage, line = result.stderr.splitlines()
        assert result.exit_code == (2 if usage else 1)
        return line

    return start


@pytest.mark.parametrize("flag", ["--port", "--admin-port", "--grpc-port"])
def test_a_port_in_use(refusal, flag):
    with socket.create_server((HOST, 0)) as taken:
        port = taken.getsockname()[1]
        assert refusal(flag, port) == (
            f"Error: cannot listen on {HOST} port {port}: it is in use; "
            f"free it, or choose another {flag}"
        )


@pytest.mark.parametrize("flag", ["--port", "--grpc-port"])
def test_the_admin_port_cannot_be_a_public_one(refusal, flag):
    assert "--admin-port must be a port of its own" in refusal(flag, 8123, "--admin-port", 8123)


@pytest.mark.parametrize("flag", ["--tls-cert", "--upstream-cert", "--upstream-ca"])
def test_a_file_that_is_no_certificate(refusal, tmp_path, flag):
    (junk := tmp_path / "junk.pem").write_text("junk")
    assert refusal(flag, junk).startswith(f"Error: cannot use {flag} {junk}; give a readable")


def test_a_key_that_is_not_the_certificates(refusal, tmp_path):
    authority = Authority(tmp_path, "authority")
    ours, other = authority.issue("ours"), authority.issue("other")
    assert "its own unencrypted key" in refusal("--tls-cert", ours.cert, "--tls-key", other.key)
    assert "--tls-key needs --tls-cert" in refusal("--tls-key", ours.key)


@pytest.mark.parametrize(
    ("module", "flags", "extra"),
    [
        ("psycopg", ("--index-url", f"postgresql://{HOST}/a2a"), "postgres"),
        ("grpc", ("--grpc-port", 0), "grpc"),
    ],
)
def test_a_missing_extra(refusal, monkeypatch, module, flags, extra):
    monkeypatch.setitem(sys.modules, module, None)
    assert refusal(*flags).endswith(f"install a2a-migrate[{extra}]")


@pytest.mark.parametrize(
    "url", ["postgresql://user:s3cret", "postgres s3cret", "sqlite://s3cret/x"]
)
def test_an_unreadable_index_url_is_not_quoted(refusal, url):
    line = refusal("--index-url", url)
    assert "write it as postgresql://" in line
    assert "s3cret" not in line


def test_a_state_folder_that_cannot_be_used(refusal, tmp_path):
    (file := tmp_path / "file").touch()
    assert "choose a writable --state-dir" in refusal("--state-dir", file)
