"""The sidecar between gRPC peers, on loopback. tests/interop has the stock SDKs."""

import asyncio
import contextlib
import datetime
import ipaddress
from dataclasses import dataclass, field
from types import SimpleNamespace

import grpc
import httpx
import pytest
from a2a.compat.v0_3 import a2a_v0_3_pb2 as old
from a2a.compat.v0_3.a2a_v0_3_pb2_grpc import A2AServiceStub as OldStub
from a2a.types import a2a_pb2 as new
from a2a.types.a2a_pb2_grpc import A2AServiceStub as NewStub
from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from google.rpc import error_details_pb2, status_pb2
from grpc import StatusCode, aio

from a2a_shims.agents.probe import MISSING_TASK
from a2a_shims.calls import Observer
from a2a_shims.grpc import link
from a2a_shims.grpc.methods import METHODS
from a2a_shims.grpc.requests import Requests
from a2a_shims.sidecar.server import running
from a2a_shims.sidecar.settings import SidecarSettings
from tests.interop.processes import HOST, PATIENCE, free_port
from tests.interop.servers import start_sidecar

pytestmark = pytest.mark.anyio

DIRECT = [("grpc.enable_http_proxy", 0), ("grpc.max_receive_message_length", -1)]
HELLO = {"message_id": "m", "role": "ROLE_USER"}
OLD_SEND = old.SendMessageRequest(request={**HELLO, "content": [{"text": "hi"}]})
NEW_SEND = new.SendMessageRequest(message={**HELLO, "parts": [{"text": "hi"}]})
OLD_GET, NEW_GET = old.GetTaskRequest(name="tasks/t"), new.GetTaskRequest(id="t")
WORKING = {"id": "t", "context_id": "c", "status": {"state": "TASK_STATE_WORKING"}}
DONE = {**WORKING, "status": {"state": "TASK_STATE_COMPLETED"}}
LAST = {"task_id": "t", "context_id": "c", "status": DONE["status"]}
JSON_SEND = {"message": {"messageId": "m", "role": "ROLE_USER", "parts": [{"text": "hi"}]}}
V1 = {"A2A-Version": "1.0"}


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


@dataclass
class Agent:
    """Each method in `script` takes the request and the context, and gives the reply's fields."""

    port: int = field(default_factory=free_port)
    script: dict = field(default_factory=dict)
    heard: list = field(default_factory=list)
    not_found: str = "TaskNotFoundError: Task not found"
    server: aio.Server = None

    def does(self, name):
        return lambda behaviour: self.script.__setitem__(name, behaviour)

    def answers(self, name, /, **fields):
        @self.does(name)
        async def _(request, context):
            return fields

    async def start(self, version, credentials=None):
        handlers = {method.name: self.handler(method) for method in METHODS[version].values()}
        service = next(iter(METHODS[version].values())).service
        self.server = aio.server(
            handlers=[grpc.method_handlers_generic_handler(service, handlers)],
            options=[("grpc.max_receive_message_length", 2**20), ("grpc.max_metadata_size", 2**16)],
        )
        if credentials:
            self.server.add_secure_port(f"{HOST}:{self.port}", credentials)
        else:
            self.server.add_insecure_port(f"{HOST}:{self.port}")
        await self.server.start()

    def handler(self, method):
        async def serve(request, context):
            if MISSING_TASK.encode() in request.SerializeToString():
                await context.abort(StatusCode.NOT_FOUND, self.not_found)
            if method.name not in self.script:
                await context.abort(StatusCode.UNIMPLEMENTED, "")
            self.heard.append((request, dict(context.invocation_metadata())))
            return await self.script[method.name](request, context)

        shape = "unary_stream" if method.operation.streams else "unary_unary"
        return getattr(grpc, f"{shape}_rpc_method_handler")(
            serve,
            method.request.FromString,
            lambda reply: method.reply(**reply).SerializeToString(),
        )


class Ledger(Observer):
    def __init__(self):
        self.calls = asyncio.Queue()

    def ended(self, call):
        self.calls.put_nowait(call)


@dataclass
class Sidecar:
    settings: SidecarSettings
    gateway: object
    channel: aio.Channel
    http: httpx.AsyncClient

    def __post_init__(self):
        self.old, self.new = OldStub(self.channel), NewStub(self.channel)

    async def ended(self):
        return await soon(self.gateway.observer.calls.get())


class Lab(contextlib.AsyncExitStack):
    def __init__(self, home):
        super().__init__()
        self.home = home

    async def agent(self, version="1.0", credentials=None, **options):
        agent = Agent(**options)
        await agent.start(version, credentials)
        self.push_async_callback(agent.server.stop, None)
        return agent

    async def http_agent(self, handle):
        runner = web.ServerRunner(web.Server(handle))
        await runner.setup()
        self.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, HOST, port := free_port()).start()
        return f"http://{HOST}:{port}"

    def settings(self, agent, **given):
        """Unless `upstream` is given, the agent has no HTTP port at all."""
        defaults = {
            "upstream": f"http://{HOST}:{free_port()}",
            "upstream_grpc": agent and f"{HOST}:{agent.port}",
            "port": free_port(),
            "grpc_port": free_port(),
            "state_dir": self.home,
            "drain_seconds": 0,
        }
        return SidecarSettings(**defaults | given)

    async def sidecar(self, agent, credentials=None, **given):
        settings = self.settings(agent, **given)
        proxy = await self.enter_async_context(running(settings))
        proxy.gateway.observer = Ledger()
        http = httpx.AsyncClient(transport=httpx.ASGITransport(proxy), base_url="http://sidecar")
        channel = await self.channel(settings.grpc_port, credentials)
        return Sidecar(settings, proxy.gateway, channel, await self.enter_async_context(http))

    async def channel(self, port, credentials=None):
        target, options = f"{HOST}:{port}", [*DIRECT, ("grpc.use_local_subchannel_pool", 1)]
        if credentials:
            return await self.enter_async_context(aio.secure_channel(target, credentials, options))
        return await self.enter_async_context(aio.insecure_channel(target, options))


@pytest.fixture
async def lab(tmp_path):
    async with Lab(tmp_path) as lab:
        yield lab


async def soon(awaitable):
    return await asyncio.wait_for(awaitable, PATIENCE)


async def failure(call):
    with pytest.raises(aio.AioRpcError) as raised:
        await soon(call)
    return raised.value


async def until(attempt):
    """The first answer, for a peer that is still connecting or closing."""

    async def keep_trying():
        while not (answer := await attempt()):
            await asyncio.sleep(0.01)
        return answer

    return await soon(keep_trying())


def reason(error):
    rich = status_pb2.Status.FromString(error.trailing_metadata()["grpc-status-details-bin"])
    assert (rich.code, rich.message) == (error.code().value[0], error.details())
    return error_details_pb2.ErrorInfo.FromString(rich.details[0].value).reason


def hang(agent, name):
    """Makes the method wait until it is cancelled, which sets the event."""
    cancelled = asyncio.Event()

    @agent.does(name)
    async def _(request, context):
        try:
            if name == "SendStreamingMessage":
                await context.write({"task": WORKING})
            await asyncio.Future()
        finally:
            cancelled.set()

    return cancelled


def pause_stream(agent):
    """Makes a stream wait between its task and its last event until the gate is set."""
    gate = asyncio.Event()

    @agent.does("SendStreamingMessage")
    async def _(request, context):
        await context.write({"task": WORKING})
        await gate.wait()
        await context.write({"status_update": LAST})

    return gate


# Metadata


async def test_metadata_goes_both_ways_in_each_versions_spelling(lab):
    agent = await lab.agent()

    @agent.does("GetTask")
    async def _(request, context):
        await context.send_initial_metadata([("a2a-extensions", "urn:a"), ("first-bin", b"\xfe")])
        context.set_trailing_metadata([("cost", "3")])
        return DONE

    sidecar = await lab.sidecar(agent)
    kept = {"authorization": "Bearer " + "x" * 20000, "traceparent": "00-1", "key-bin": b"\xff\0"}
    call = sidecar.old.GetTask(OLD_GET, metadata=[*kept.items(), ("x-a2a-extensions", "urn:a")])
    await call
    [(_, heard)] = agent.heard
    assert heard.items() >= {**kept, "a2a-extensions": "urn:a", "a2a-version": "1.0"}.items()
    assert "x-a2a-extensions" not in heard
    headers, trailers = await call.initial_metadata(), await call.trailing_metadata()
    assert set(headers) == {("x-a2a-extensions", "urn:a"), ("first-bin", b"\xfe")}
    assert set(trailers) == {("x-a2a-extensions", "urn:a"), ("cost", "3")}
    reply = await sidecar.http.get("/tasks/t", headers=V1)
    assert (reply.headers["first-bin"], reply.headers["cost"]) == ("/g==", "3")


@pytest.mark.parametrize(
    ("trusted", "client", "host"), [((), HOST, None), ((HOST,), "192.0.2.1", "example.com")]
)
async def test_only_a_trusted_proxy_says_who_is_calling(lab, trusted, client, host):
    agent = await lab.agent()
    agent.answers("GetTask", **DONE)
    sidecar = await lab.sidecar(agent, trusted_proxy=trusted)
    claims = [("x-forwarded-for", "192.0.2.1"), ("x-forwarded-host", "example.com")]
    await sidecar.new.GetTask(NEW_GET, metadata=claims)
    [(_, heard)] = agent.heard
    assert (heard["x-forwarded-for"], heard.get("x-forwarded-host")) == (client, host)


async def test_a_grpc_agents_challenge_reaches_an_http_caller(lab):
    agent = await lab.agent()

    @agent.does("GetTask")
    async def _(request, context):
        await context.abort(StatusCode.UNAUTHENTICATED, "Who?", (("www-authenticate", "Bearer"),))

    reply = await (await lab.sidecar(agent)).http.get("/v1/tasks/t")
    assert (reply.status_code, reply.headers["www-authenticate"]) == (401, "Bearer")


async def test_an_http_agents_challenge_reaches_a_grpc_caller(lab):
    async def refuse(request):
        return web.Response(status=401, headers={"WWW-Authenticate": "Bearer"})

    sidecar = await lab.sidecar(None, upstream=await lab.http_agent(refuse))
    error = await failure(sidecar.new.GetTask(NEW_GET))
    assert error.code() is StatusCode.UNAUTHENTICATED
    assert error.initial_metadata()["www-authenticate"] == "Bearer"


# Files


@pytest.mark.parametrize(
    ("options", "stored"),
    [({}, b"+/8="), ({"not_found": f"Task not found: {MISSING_TASK}"}, b"\xfb\xff")],
    ids=["python", "javascript"],
)
async def test_an_old_agent_gets_file_content_in_its_sdks_form(lab, options, stored):
    agent = await lab.agent("0.3", **options)
    agent.answers("SendMessage", msg={**HELLO, "content": [{"file": {"file_with_bytes": stored}}]})
    request = new.SendMessageRequest(message={**HELLO, "parts": [{"raw": b"\xfb\xff"}]})
    reply = await (await lab.sidecar(agent)).new.SendMessage(request)
    assert agent.heard[0][0].request.content[0].file.file_with_bytes == stored
    assert reply.message.parts[0].raw == b"\xfb\xff"


@pytest.mark.parametrize(("form", "meant"), [("auto", b"\xfb\xff"), ("single", b"+/8=")])
async def test_an_old_callers_file_content_is_read_in_its_sdks_form(lab, form, meant):
    agent = await lab.agent()
    agent.answers("SendMessage", message={**HELLO, "parts": [{"raw": meant}]})
    content = [{"file": {"file_with_bytes": b"+/8="}}]
    sidecar = await lab.sidecar(agent, caller_base64=form)
    reply = await sidecar.old.SendMessage(
        old.SendMessageRequest(request={**HELLO, "content": content})
    )
    assert agent.heard[0][0].message.parts[0].raw == meant
    assert reply.msg.content[0].file.file_with_bytes == b"+/8="


# Time


async def test_a_deadline_reaches_the_agent(lab):
    agent, left = await lab.agent(), []

    @agent.does("GetTask")
    async def _(request, context):
        left.append(context.time_remaining())
        return DONE

    sidecar = await lab.sidecar(agent)
    await sidecar.old.GetTask(OLD_GET, timeout=1000)
    await sidecar.old.GetTask(OLD_GET)
    assert left == [pytest.approx(1000, rel=0.2), None]


async def test_a_silent_agent_is_given_up_on(lab):
    agent = await lab.agent()
    cancelled = hang(agent, "SendStreamingMessage")
    sidecar = await lab.sidecar(agent, upstream_timeout=0.5)
    stream = sidecar.new.SendStreamingMessage(NEW_SEND)
    await stream.read()
    assert (await failure(stream.read())).details() == "The agent did not answer in time."
    await soon(cancelled.wait())


@pytest.mark.parametrize("name", ["SendMessage", "SendStreamingMessage"])
async def test_a_caller_that_leaves_cancels_the_agents_call(lab, name):
    agent = await lab.agent()
    cancelled = hang(agent, name)
    sidecar = await lab.sidecar(agent)
    call = getattr(sidecar.old, name)(OLD_SEND)
    await until(lambda: asyncio.sleep(0, agent.heard))
    call.cancel()
    await soon(cancelled.wait())
    assert (await sidecar.ended()).outcome == "abandoned"


# Streams


async def test_a_caller_that_does_not_read_holds_the_agent_back(lab):
    agent, written, chunks = await lab.agent(), 0, 150
    held = asyncio.Event()
    chunk = {"task_id": "t", "artifact": {"artifact_id": "a", "parts": [{"text": "x" * 2**19}]}}

    @agent.does("SendStreamingMessage")
    async def _(request, context):
        nonlocal written
        for _ in range(chunks):
            writing = asyncio.ensure_future(context.write({"artifact_update": chunk}))
            if not (await asyncio.wait([writing], timeout=0.3))[0]:
                held.set()
            await writing
            written += 1
        await context.write({"status_update": LAST})

    stream = (await lab.sidecar(agent)).old.SendStreamingMessage(OLD_SEND)
    await soon(held.wait())
    assert written < chunks
    kinds = [event.WhichOneof("payload") async for event in stream]
    assert kinds == ["artifact_update"] * chunks + ["status_update"]


async def test_a_stream_that_is_cut_ends_in_an_error_and_is_not_sent_again(lab):
    agent = await lab.agent()
    hang(agent, "SendStreamingMessage")
    stream = (await lab.sidecar(agent)).old.SendStreamingMessage(OLD_SEND)
    await stream.read()
    await agent.server.stop(None)
    error = await failure(stream.read())
    assert (error.code(), reason(error)) == (StatusCode.INTERNAL, "INTERNAL_ERROR")
    assert len(agent.heard) == 1


async def test_a_quiet_stream_keeps_an_http_caller_alive(lab, monkeypatch):
    monkeypatch.setattr(link, "_KEEP_ALIVE_SECONDS", 0.01)
    agent = await lab.agent()

    @agent.does("SendStreamingMessage")
    async def _(request, context):
        await context.write({"task": WORKING})
        await asyncio.sleep(0.3)
        await context.write({"status_update": LAST})

    reply = await (await lab.sidecar(agent)).http.post(
        "/message:stream", json=JSON_SEND, headers=V1
    )
    frames = reply.text.strip().split("\n\n")
    assert frames[-2].startswith(":")
    assert "TASK_STATE_COMPLETED" in frames[-1]


# Errors


async def test_an_agent_may_start_late_and_be_upgraded(lab):
    port = free_port()
    sidecar = await lab.sidecar(Agent(port))
    error = await failure(sidecar.new.GetTask(NEW_GET))
    assert reason(error) == "INTERNAL_ERROR"
    assert HOST not in error.details()

    async def task():
        with contextlib.suppress(aio.AioRpcError):
            return await sidecar.new.GetTask(NEW_GET)

    for version in ("0.3", "1.0"):
        agent = await lab.agent(version, port=port)
        agent.answers("GetTask", **DONE)
        assert (await until(task)).id == "t"
        await agent.server.stop(None)


async def test_a_crash_of_the_agent_or_the_sidecar_shows_no_detail(lab, monkeypatch):
    async def crash(*arguments):
        raise KeyError("secret")

    agent = await lab.agent()
    agent.script["SendMessage"] = crash
    sidecar = await lab.sidecar(agent)
    errors = [await failure(sidecar.new.SendMessage(NEW_SEND))]
    monkeypatch.setattr(sidecar.gateway.bridge, "answer", crash)
    errors.append(await failure(sidecar.new.SendMessage(NEW_SEND)))
    assert [(e.code(), "secret" in e.details()) for e in errors] == [
        (StatusCode.INTERNAL, False)
    ] * 2
    assert len(agent.heard) == 1


async def test_a_long_error_keeps_its_type(lab):
    async def refuse(request):
        info = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "TASK_NOT_FOUND"}
        data = [info | {"metadata": {"why": "x" * 20000}}]
        error = {"code": -32001, "message": "é" * 20000, "data": data}
        return web.json_response({"jsonrpc": "2.0", "id": 1, "error": error})

    sidecar = await lab.sidecar(None, upstream=await lab.http_agent(refuse))
    error = await failure(sidecar.new.GetTask(NEW_GET))
    assert (error.code(), reason(error)) == (StatusCode.NOT_FOUND, "TASK_NOT_FOUND")
    assert [loss.path for loss in (await sidecar.ended()).losses] == ["$.error.details[0]"]


async def test_a_malformed_request_is_refused_by_name(lab):
    sidecar = await lab.sidecar(await lab.agent())
    error = await failure(sidecar.channel.unary_unary("/a2a.v1.A2AService/SendMessage")(b"\xff"))
    assert error.code() is StatusCode.INVALID_ARGUMENT
    assert "not a valid a2a.v1.SendMessageRequest" in error.details()
    assert (await sidecar.ended()).outcome == "invalid_params"


async def test_a_task_id_cannot_name_another_task(lab):
    agent = await lab.agent("0.3")
    agent.answers("CancelTask", **DONE)
    sidecar = await lab.sidecar(agent)
    error = await failure(sidecar.new.CancelTask(new.CancelTaskRequest(id="t/other")))
    assert (reason(error), agent.heard) == ("INVALID_PARAMS", [])


async def test_data_too_deep_for_protobuf_is_refused_in_each_direction(lab):
    data = {}
    for _ in range(40):
        data = {"a": data}
    agent = await lab.agent()
    request = {"message": JSON_SEND["message"] | {"parts": [{"data": data}]}}
    reply = await (await lab.sidecar(agent)).http.post("/message:send", json=request, headers=V1)
    assert (reply.status_code, "about 32 levels" in reply.text) == (400, True)

    async def answer(request):
        return web.json_response({"id": 1, "result": {"id": "t", "metadata": data}})

    sidecar = await lab.sidecar(None, upstream=await lab.http_agent(answer))
    error = await failure(sidecar.new.GetTask(NEW_GET))
    assert (reason(error), "about 32 levels" in error.details()) == ("INVALID_AGENT_RESPONSE", True)


async def test_sizes_are_limited_by_the_setting_and_by_the_agent(lab):
    def message(mebibytes):
        return {**HELLO, "parts": [{"text": "x" * mebibytes * 2**20}]}

    agent = await lab.agent()
    sidecar = await lab.sidecar(agent, max_body_mb=6)
    agent.answers("SendMessage", message=message(5))
    assert (await sidecar.new.SendMessage(NEW_SEND)).ByteSize() > 5 * 2**20
    agent.answers("SendMessage", message=message(7))
    assert reason(await failure(sidecar.new.SendMessage(NEW_SEND))) == "INVALID_AGENT_RESPONSE"
    for mebibytes, words in ((5, "than the agent allows"), (7, "larger than max")):
        request = new.SendMessageRequest(message=message(mebibytes))
        error = await failure(sidecar.new.SendMessage(request))
        assert (error.code(), words in error.details()) == (StatusCode.RESOURCE_EXHAUSTED, True)


# Phases and cards


async def test_phase_3_refuses_only_the_old_service(lab):
    agent = await lab.agent("0.3")
    agent.answers("GetTask", **DONE)
    sidecar = await lab.sidecar(agent, phase=3, sunset="2027-06-01")
    stream_error = await failure(sidecar.old.SendStreamingMessage(OLD_SEND).read())
    error = await failure(sidecar.old.GetTask(OLD_GET))
    assert reason(error) == reason(stream_error) == "VERSION_NOT_SUPPORTED"
    # grpcio's client can lose the headers of a stream that fails at once.
    assert error.initial_metadata()["sunset"] == "Tue, 01 Jun 2027 00:00:00 GMT"
    served = sidecar.new.GetTask(NEW_GET)
    assert (await served).id == "t"
    assert "sunset" not in dict(iter(await served.initial_metadata()))


@pytest.mark.parametrize("public", [None, "grpc.example.com:443"])
async def test_cards_give_the_sidecars_addresses(lab, public):
    async def no_card(request):
        return web.Response(status=404)

    agent = await lab.agent("0.3")
    agent.answers("GetAgentCard", name="Old", url="agent.internal:1", preferred_transport="GRPC")
    upstream = await lab.http_agent(no_card)
    sidecar = await lab.sidecar(agent, upstream=upstream, grpc_public_address=public)
    ports = sidecar.settings
    card = await sidecar.new.GetExtendedAgentCard(new.GetExtendedAgentCardRequest())
    urls = {i.protocol_binding: i.url for i in card.supported_interfaces}
    assert urls["GRPC"] == (public or f"{HOST}:{ports.grpc_port}")
    assert urls["HTTP+JSON"] == f"http://{HOST}:{ports.port}"
    published = (await sidecar.http.get("/.well-known/agent-card.json")).json()
    listed = {"url": public or f"sidecar:{ports.grpc_port}", "transport": "GRPC"}
    assert listed in published["additionalInterfaces"]


@pytest.mark.parametrize(
    ("host", "peer", "client", "base"),
    [
        ("0.0.0.0", f"ipv4:{HOST}:5", HOST, f"http://{HOST}:8080"),
        ("0.0.0.0", "ipv6:%5B::1%5D:5", "::1", "http://localhost:8080"),
        ("::1", "ipv6:%5B::1%5D:5", "::1", "http://[::1]:8080"),
    ],
)
def test_the_relay_is_at_an_address_that_can_be_called(host, peer, client, base):
    context = SimpleNamespace(
        peer=lambda: peer, time_remaining=lambda: None, invocation_metadata=tuple
    )
    request = Requests(SidecarSettings(upstream=HOST, host=host)).of("/", context)
    assert (request.client, request.local_base) == (client, base)


# Connections


def certificate(path):
    """A self-signed certificate for loopback, with its key in the same file."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string(f"CN={path.stem}")
    now, day = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(days=1)
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(HOST))])
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(loopback, critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    path.write_bytes(signed.public_bytes(pem) + private)
    return path


async def test_tls_towards_callers_and_mutual_tls_towards_the_agent(lab, tmp_path):
    agents, clients, public = (certificate(tmp_path / name) for name in ("agent", "client", "own"))
    identity = [(agents.read_bytes(), agents.read_bytes())]
    agent = await lab.agent(
        "1.0", grpc.ssl_server_credentials(identity, clients.read_bytes(), True)
    )
    agent.answers("GetTask", **DONE)
    trust = grpc.ssl_channel_credentials(public.read_bytes())
    right = {"tls_cert": public, "upstream_ca": agents, "upstream_cert": clients}
    assert (await (await lab.sidecar(agent, trust, **right)).old.GetTask(OLD_GET)).id == "t"
    for wrong in ({"upstream_ca": public}, {"upstream_cert": None}):
        sidecar = await lab.sidecar(agent, trust, **right | wrong)
        assert reason(await failure(sidecar.old.GetTask(OLD_GET))) == "INTERNAL_ERROR"
    assert len(agent.heard) == 1


async def test_proxy_variables_are_ignored(lab, monkeypatch):
    for name in ("grpc_proxy", "https_proxy", "http_proxy"):
        monkeypatch.setenv(name, f"http://{HOST}:{free_port()}")
    for name in ("no_grpc_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    agent = await lab.agent()
    agent.answers("GetTask", **DONE)
    assert (await (await lab.sidecar(agent)).old.GetTask(OLD_GET)).id == "t"


async def test_workers_share_a_port_and_a_stranger_does_not(lab):
    agent, port = await lab.agent(), free_port()
    agent.answers("GetTask", **DONE)
    workers = [await lab.sidecar(agent, workers=2, grpc_port=port) for _ in range(2)]

    async def both_have_served():
        await NewStub(await lab.channel(port)).GetTask(NEW_GET)
        return all(worker.gateway.observer.calls.qsize() for worker in workers)

    await until(both_have_served)
    with pytest.raises(RuntimeError, match="Failed to bind"):
        await lab.sidecar(agent, grpc_port=port)


async def test_sigterm_refuses_new_calls_and_lets_open_ones_finish(lab):
    agent = await lab.agent()
    agent.answers("GetTask", **DONE)
    gate = pause_stream(agent)
    flags = ["--upstream-grpc", f"{HOST}:{agent.port}"]
    with start_sidecar(f"http://{HOST}:{free_port()}", *flags, grpc=True) as sidecar:
        stub = NewStub(await lab.channel(sidecar.grpc_port))
        stream = stub.SendStreamingMessage(NEW_SEND)
        await stream.read()
        # An open HTTP call keeps uvicorn draining, and gRPC must not wait for that.
        http = await lab.enter_async_context(httpx.AsyncClient(trust_env=False))
        url = f"{sidecar.url}/message:stream"
        async with http.stream("POST", url, json=JSON_SEND, headers=V1) as other:
            sidecar.child.process.terminate()

            async def refuses():
                return await stub.GetTask(NEW_GET).code() is StatusCode.UNAVAILABLE

            await until(refuses)
            gate.set()
            assert b"TASK_STATE_COMPLETED" in await other.aread()
        assert (await stream.read()).status_update.status.state == new.TASK_STATE_COMPLETED
        assert await stream.code() is StatusCode.OK
        await asyncio.to_thread(sidecar.child.process.wait, PATIENCE)
