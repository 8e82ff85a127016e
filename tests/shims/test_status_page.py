"""The status page in headless Chromium. To redraw the picture in the docs, from the checkout:

python -m tests.shims.test_status_page docs/status-page.png
"""

import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from a2a_shims.admin import page
from a2a_shims.admin.ledger import DAY, HOUR
from a2a_translator.report import Loss
from a2a_translator.vocabulary import GET_TASK, SEND, STREAM

from .ledgers import Traffic, a_call
from .operating import message, operate, start_agent

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
MARKUP = "</td><script>document.title = 1</script><b class='\"'>"


def chromium(*words):
    flags = [
        "--headless",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-gpu",
        "--disable-quic",
        "--disable-sync",
        "--enable-logging=stderr",
        "--no-first-run",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [CHROMIUM, *flags, f"--user-data-dir={profile}", *words]
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120)


class Shown:
    """The page's body, as the browser built it."""

    def __init__(self, url):
        self.run = chromium("--dump-dom", url)
        body = re.search("<body>.*</body>", self.run.stdout, re.S)[0]
        self.body = ElementTree.fromstring(body.replace("<br>", ""))

    def text(self, name):
        return words_of(self.body.find(f".//*[@id='{name}']"))

    def rows(self, name):
        rows = self.body.iterfind(f".//*[@id='{name}']//tbody/tr")
        return [list(map(words_of, row)) for row in rows]


def words_of(element):
    return " ".join("".join(element.itertext()).split())


@pytest.fixture(scope="module")
def shown():
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with start_agent() as agent, operate(agent.url, "--caller-header", "X-Team") as sidecar:
        sidecar.send("0.3", headers={"x-team": "billing", "user-agent": "python-httpx/0.28"})
        sidecar.send("0.3", headers={"x-team": MARKUP, "user-agent": MARKUP})
        for _ in range(6):
            sidecar.call("SendMessage", {"message": message("1.0", **{"<i>": 1})})
        assert "default-src 'none'" in sidecar.admin("/").headers["content-security-policy"]
        return Shown(sidecar.admin_url)


def test_it_answers_the_question(shown):
    assert (shown.text("answer"), shown.text("share")) == ("Not yet", "25%")


def test_it_lists_the_callers_and_their_text_stays_text(shown):
    assert [[name, agent, calls] for name, agent, *_, calls in shown.rows("callers")] == [
        [MARKUP, MARKUP, "1"],
        ["billing", "python-httpx/0.28", "1"],
    ]
    assert not {element.tag for element in shown.body.iter()} & {"script", "b", "i"}


def test_it_lists_the_losses(shown):
    assert shown.rows("losses") == [
        ["unknown-member", '$.params.message["<i>"]', "not in A2A", "6"]
    ]


def test_the_chart_holds_every_call(shown):
    bars = [re.search(r"(\d+) of (\d+)", bar.text) for bar in shown.body.iterfind(".//g/title")]
    assert [sum(int(bar[group]) for bar in bars) for group in (1, 2)] == [2, 8]


def test_the_browser_blocks_nothing_and_is_sent_nowhere(shown):
    assert ":CONSOLE" not in shown.run.stderr
    assert not re.search(r'src=|url\(|@import|href="(\w+:)?//', shown.run.stdout)


@pytest.mark.parametrize(
    ("phase", "version", "age", "sentence"),
    [
        (2, "1.0", 3 * HOUR, "No 0.3 call for 3 hours, since the start."),
        (2, "1.0", 8 * DAY, "restart with <code>--phase 3</code>"),
        (2, "0.3", 2 * DAY, "This turns to yes after 7 days"),
        (3, "0.3", HOUR, "1 call in 0.3 has been refused."),
    ],
)
def test_each_verdict_gives_its_reason(phase, version, age, sentence):
    traffic = Traffic(phase=phase)
    traffic.at(1, a_call(version))
    assert sentence in page.render(traffic.status(age))


def test_one_old_call_among_many_still_shows():
    traffic = Traffic()
    traffic.at(0, a_call("0.3"), *[a_call("1.0")] * 999)
    html = page.render(traffic.status(0))
    assert '<dd id="share">&lt;1%</dd>' in html
    assert re.search(r'<rect class="old"[^>]* height="3"', html)


def a_made_up_week():
    traffic, chance = Traffic(caller_header="X-Team", sunset="2027-03-31"), random.Random(1)
    callers = [  # Each has moved to 1.0 by its hour.
        ("support-bot", "python-httpx/0.28.1", STREAM, 30, 50),
        ("search", "node", SEND, 22, 100),
        ("billing", "python-httpx/0.27.2", SEND, 14, 150),
        ("nightly-report", "Go-http-client/2.0", GET_TASK, 6, 999),
        ("assistant", "python-httpx/0.28.1", SEND, 20, 0),
    ]
    for hour in range(167):
        for team, agent, operation, rate, moved in callers:
            headers = {"x-team": team, "user-agent": agent}
            for _ in range(chance.randint(rate * 4, rate * 6)):
                version = "0.3" if hour < moved - chance.randrange(30) else "1.0"
                traffic.at(hour * HOUR, a_call(version, headers=headers, operation=operation))
    unknown = Loss("unknown-member", "$.params.message.priority", "not in A2A")
    traffic.at(166 * HOUR, *[a_call("1.0", losses=[unknown])] * 12)
    return traffic.status(166 * HOUR + 240)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "status.html")).write_text(page.render(a_made_up_week()), "utf-8")
        size = ("--window-size=1060,1015", "--force-device-scale-factor=1.5", "--hide-scrollbars")
        chromium(f"--screenshot={Path(sys.argv[1]).resolve()}", *size, file.as_uri())
