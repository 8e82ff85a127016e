"""Real PostgreSQL and nginx, each on a free loopback port and in a folder of its own."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.interop.processes import HOST, free_port, running


def find(program, *folders):
    return shutil.which(program, path=os.pathsep.join([*map(str, folders), *os.get_exec_path()]))


PG_CTL = find("pg_ctl", *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))
NGINX = find("nginx", "/usr/sbin")

NGINX_CONF = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    upstream sidecars {{ {servers} }}
    server {{
        listen {address};
        location / {{
            proxy_pass http://sidecars;
            proxy_http_version 1.1;
            proxy_read_timeout 1d;
            client_max_body_size 64m;
            proxy_set_header X-Forwarded-For $remote_addr;
        }}
    }}
}}
"""


class Postgres:
    def __init__(self, home):
        self._home, self._port = home, free_port()
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(home, self._user)
        self._control("init", "-o", "--no-sync --auth=trust --username=a2a --encoding=UTF8")

    def url(self, database="postgres"):
        return f"postgresql://a2a:s3cret@{HOST}:{self._port}/{database}"

    def start(self):
        options = f"-F -h {HOST} -p {self._port} -k ''"
        self._control("start", "--log", self._home / "log", "-o", options)

    def stop(self):
        self._control("stop", "--mode=fast")

    def _control(self, *words):
        command = [PG_CTL, "--silent", "--pgdata", self._home / "data", *words]
        subprocess.run(command, user=self._user, cwd=self._home, check=True)


@contextlib.contextmanager
def start_postgres():
    with tempfile.TemporaryDirectory() as home:
        postgres = Postgres(Path(home))
        postgres.start()
        try:
            yield postgres
        finally:
            postgres.stop()


@contextlib.contextmanager
def start_nginx(port, replica_ports):
    """Takes the replicas in turn."""
    servers = " ".join(f"server {HOST}:{each};" for each in replica_ports)
    with tempfile.TemporaryDirectory() as home:
        conf = Path(home, "nginx.conf")
        conf.write_text(NGINX_CONF.format(servers=servers, address=f"{HOST}:{port}"))
        with running([NGINX, "-p", home, "-c", conf, "-e", "stderr"], ports=[port]):
            yield
