"""The shared task index: its format, and two replicas behind real nginx on real PostgreSQL."""

import asyncio
import contextlib
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import sqlalchemy as sa

from a2a_shims.keys import StateError
from a2a_shims.listing.index import IndexDown, TaskIndex
from a2a_shims.listing.rows import Query, Row, Sighting, now
from a2a_shims.listing.store import Store
from a2a_shims.settings import IN_MEMORY, Settings
from tests.interop.processes import HOST, eventually, free_port
from tests.interop.sdks import JSONRPC, PY3
from tests.interop.servers import start_agent
from tests.interop.stock.steps import COMPLETED, OPEN, WORKING, hold, release, reply, script, text
from tests.interop.webhooks import start_receiver

from .daemons import NGINX, PG_CTL, start_nginx, start_postgres
from .operating import Caller, message, operate

DONE, BUSY = "TASK_STATE_COMPLETED", "TASK_STATE_WORKING"

# As released. A change to the tables takes a new format number, and must still read this.
FORMAT_1 = (
    "CREATE TABLE a2a_format (version INTEGER PRIMARY KEY)",
    "CREATE TABLE a2a_tasks (owner TEXT NOT NULL, task_id TEXT NOT NULL, context_id TEXT NOT NULL,"
    " state TEXT NOT NULL, updated BIGINT NOT NULL, seen BIGINT NOT NULL,"
    " PRIMARY KEY (owner, context_id, task_id))",
    "CREATE TABLE a2a_webhooks (nonce TEXT PRIMARY KEY, task_id TEXT NOT NULL,"
    " seen BIGINT NOT NULL)",
    "INSERT INTO a2a_format VALUES (1)",
    f"INSERT INTO a2a_tasks VALUES ('me', 't', 'c', '{DONE}', 1800000000000001, 1800000000000002)",
    "INSERT INTO a2a_webhooks VALUES ('n', 't', 1800000000000003)",
)
ROW = Row("me", "t", "c", DONE, 1800000000000001, 1800000000000002)


@pytest.fixture(scope="module")
def postgres():
    if not PG_CTL:
        pytest.skip("PostgreSQL is not installed")
    with start_postgres() as postgres:
        yield postgres


@contextlib.contextmanager
def connect(url):
    engine = sa.create_engine(
        url.replace("postgresql:", "postgresql+psycopg:"),
        poolclass=sa.NullPool,
        isolation_level="AUTOCOMMIT",
    )
    with engine.connect() as db:
        yield db


def execute(url, *statements):
    with connect(url) as db:
        for statement in statements:
            db.exec_driver_sql(statement)


def dump(url):
    with connect(url) as db:
        tables = sa.MetaData()
        tables.reflect(db)
        return {
            name: (
                [(c.name, str(c.type), c.primary_key) for c in t.c],
                db.execute(t.select()).all(),
            )
            for name, t in tables.tables.items()
        }


@pytest.fixture(params=["sqlite", "postgresql"])
def new_database(request, tmp_path):
    def create():
        name = f"a2a_{uuid.uuid4().hex}"
        if request.param == "sqlite":
            return f"sqlite:///{tmp_path / name}"
        postgres = request.getfixturevalue("postgres")
        execute(postgres.url(), f"CREATE DATABASE {name}")
        return postgres.url(name)

    return create


def test_format_1_is_what_is_read_and_written(new_database):
    released, ours = new_database(), new_database()
    execute(released, *FORMAT_1)
    with contextlib.closing(Store(released)) as store:
        assert store.candidates(Query("me"), None, 9) == [ROW]
    with contextlib.closing(Store(ours)) as store:
        store.write([ROW], [])
        store.bind("n", "t", 1800000000000003)
    assert dump(ours) == dump(released)


def test_a_newer_format_is_refused_untouched(new_database, tmp_path):
    url = new_database()
    execute(url, FORMAT_1[0], "INSERT INTO a2a_format VALUES (2)")

    def contents():
        return dump(url), {file: file.read_bytes() for file in tmp_path.iterdir()}

    before = contents()
    with pytest.raises(StateError, match="from a newer a2a-migrate"):
        Store(url)
    assert contents() == before


def test_both_databases_give_the_same_answers(new_database):
    rows = [Row("me", name, "c", BUSY, 5, 9) for name in ("a", "b", "c")]
    finished = rows[0]._replace(state=DONE, updated=7, seen=10)
    with contextlib.closing(Store(new_database())) as store:
        store.write([*rows, rows[0], Row("you", "ü😀%s", "c", DONE, 1, 1)], [finished, rows[0]])
        assert store.candidates(Query("me", "c"), None, 2) == [finished, rows[2]]
        assert store.candidates(Query("me"), (5, "c"), 9) == [rows[1]]
        assert store.open_rows(Query("me"), 9) == [rows[2], rows[1]]
        assert store.count(Query("me", state=DONE, since=7)) == 1
        assert [store.bind("nonce", task, 9) for task in "ab"] == ["a", "a"]
        assert store.candidates(Query("you"), None, 9)[0].task_id == "ü😀%s"
        store.forget([rows[1]])
        store.expire(before=9)
        assert (store.count(Query("me")), store.count(Query("you"))) == (2, 0)


def test_replicas_can_create_the_tables_at_the_same_time(new_database):
    with ThreadPoolExecutor(6) as replicas:
        stores = list(replicas.map(Store, [new_database()] * 6))
    stores[0].write([ROW], [])
    assert [store.count(Query("me")) for store in stores] == [1] * 6
    for store in stores:
        store.close()


def test_closing_the_index_writes_what_is_waiting(new_database):
    url, seen = new_database(), Sighting("me", "t", "c", DONE, None, now(), created=True)
    index = TaskIndex(Settings(index_url=url), "agent")
    index.record(seen)
    asyncio.run(index.close())
    assert dump(url)["a2a_tasks"][1] == [seen.row()]


def test_nobody_waits_for_a_store_that_has_stopped_answering(caplog):
    index, thaw = TaskIndex(Settings(index_url=IN_MEMORY), "agent"), threading.Event()
    with pytest.raises(IndexDown):
        asyncio.run(index.ask(lambda store: thaw.wait(), patience=0.01))
    with pytest.raises(IndexDown):
        asyncio.run(index.ask(lambda store: None, patience=3600))
    assert "has not answered" in caplog.text
    thaw.set()
    asyncio.run(index.close())


@pytest.fixture(scope="module")
def agent():
    with start_agent(PY3, JSONRPC) as agent:
        yield agent


class Fleet(Caller):
    """Two replicas that share only a secret and a database. Its own URL is nginx's."""

    def __init__(self, stack, agent, postgres):
        port = free_port()
        super().__init__(f"http://{HOST}:{port}")
        flags = ["--public-url", self.url, "--webhook-allow", HOST, "--index-url", postgres.url()]
        flags += ["--relay-secret", "one secret for both", "--log-level", "debug"]
        self.replicas = [stack.enter_context(operate(agent.url, *flags)) for _ in range(2)]
        stack.enter_context(start_nginx(port, [replica.port for replica in self.replicas]))


@pytest.fixture(scope="module")
def fleet(agent, postgres):
    if not NGINX:
        pytest.skip("nginx is not installed")
    with contextlib.ExitStack() as stack:
        yield Fleet(stack, agent, postgres)


@pytest.fixture
def webhook():
    with start_receiver() as receiver:
        yield receiver.webhook()


@pytest.fixture
def me():
    return {"authorization": f"Bearer {uuid.uuid4()}"}


def perform(caller, *steps, headers=None, **configuration):
    params = {"message": message("1.0", script(*steps)["text"]), "configuration": configuration}
    return caller.call("SendMessage", params, headers=headers)["result"]


def listed(caller, headers):
    page = caller.call("ListTasks", {}, headers=headers).get("result")
    return page and [task["id"] for task in page["tasks"]]


def wait_for_completion(webhook):
    eventually(lambda: any(DONE in str(delivery.body) for delivery in webhook.deliveries))


def test_listing_agrees(fleet, me):
    made = [perform(fleet, OPEN, COMPLETED, headers=me)["task"]["id"] for _ in range(4)]
    for replica in fleet.replicas:
        assert replica.metric("calls_total", operation="SendMessage") >= 2
        eventually(lambda replica=replica: listed(replica, me) == made[::-1])
        assert listed(replica, {"authorization": "Bearer stranger"}) == []

    first = fleet.replicas[0].call("ListTasks", {"pageSize": 3}, headers=me)["result"]
    rest = fleet.replicas[1].call("ListTasks", {"pageToken": first["nextPageToken"]}, headers=me)
    assert [task["id"] for task in rest["result"]["tasks"]] == made[:1]


def test_with_the_store_down_only_listing_fails(fleet, postgres, me, webhook):
    one, other = fleet.replicas
    postgres.stop()
    try:
        push = {"taskPushNotificationConfig": {"url": webhook.url}}
        task = perform(one, OPEN, WORKING, COMPLETED, headers=me, **push)["task"]
        wait_for_completion(webhook)
        for replica in fleet.replicas:
            assert replica.call("GetTask", {"id": task["id"]})["result"]["status"]["state"] == DONE
            assert replica.admin("/readyz").status_code == 200
            error = replica.call("ListTasks", {}, headers=me)["error"]
            assert error["message"] == "The task index is unavailable. Try again later."
            assert len(replica.logs(level="error")) == 1
    finally:
        postgres.start()
    # Nobody asks the first replica for anything, and it still catches up.
    eventually(lambda: listed(other, me) == [task["id"]])
    for secret in ("s3cret", "one secret", webhook.url, "Bearer"):
        assert secret not in one.child.log() + other.child.log()


def test_killing_one_loses_only_its_open_calls_and_the_other_delivers_its_webhooks(
    fleet, me, webhook
):
    """This one is last, since it leaves the fleet a replica short."""
    doomed, survivor = fleet.replicas
    steps = (OPEN, WORKING, hold(gate := uuid.uuid4().hex), COMPLETED)
    task = perform(doomed, *steps, headers=me, returnImmediately=True)["task"]["id"]
    config = {"taskId": task, "id": "hook", "url": webhook.url, "token": "opaque"}
    assert "result" in doomed.call("CreateTaskPushNotificationConfig", config, headers=me)
    eventually(lambda: listed(survivor, me) == [task])
    delivered = survivor.metric("webhook_deliveries_total", version="1.0", outcome="delivered")

    held = script(*steps)["text"]
    with fleet.stream("1.0", held) as one, fleet.stream("1.0", held) as other:
        assert [replica.metric("open_streams") for replica in fleet.replicas] == [1, 1]
        doomed.child.process.kill()
        doomed.exit_status()
        perform(fleet, release(gate), reply(text("released")))
        assert sorted(map(ending_of, (one, other))) == [DONE, "broken"]

    wait_for_completion(webhook)
    [delivery] = webhook.deliveries
    assert delivery.headers["x-a2a-notification-token"] == "opaque"
    eventually(lambda: survivor.metric("webhook_deliveries_total") == delivered + 1)
    assert [listed(fleet, me) for _ in range(2)] == [[task], [task]]


def ending_of(events):
    try:
        *_, last = events
    except httpx.RemoteProtocolError:
        return "broken"
    [event] = last.values()
    return event["status"]["state"]


def test_a_context_is_found_without_a_walk_through_its_owners_other_tasks():
    store = Store(IN_MEMORY)
    store.write([ROW._replace(task_id=str(n), context_id=str(n)) for n in range(2000)], [])
    steps = []
    store._db._connection.set_progress_handler(lambda: steps.append(1), 100)
    query = Query("me", "7", since=1)
    assert [row.task_id for row in store.candidates(query, (2**62, ""), 5)] == ["7"]
    assert (store.count(query), store.open_rows(query, 5)) == (1, [])
    assert len(steps) < 10
    store.close()
