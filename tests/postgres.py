"""Servers of one's own on loopback: PostgreSQL, a standby of it, and PgBouncer."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

PASSWORD = "s3cret-word"
USER = "nobody" if os.geteuid() == 0 else None  # they refuse to run as root


def programs():
    """The folder of the server's programs, or None. Debian keeps them off PATH."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=0
    )
    return Path(found).resolve().parent if found else None


def pgbouncer():
    return shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")


class Server:
    """A folder and a free port."""

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp())
        if USER:
            shutil.chown(self.folder, USER)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.host = f"127.0.0.1:{self.port}"
        self.url = f"postgresql://frft:{PASSWORD}@{self.host}/postgres"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        shutil.rmtree(self.folder)


class Postgres(Server):
    def __init__(self, standby_of=None):
        super().__init__()
        if standby_of:
            copy = "--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--no-manifest"
            self._run("pg_basebackup", "-D", "data", "-d", standby_of.url, *copy)
        else:
            (self.folder / "password").write_text(PASSWORD)
            login = "--username=frft", "--auth=scram-sha-256", "--pwfile=password"
            self._run("initdb", "data", *login, "--no-sync", "--no-locale", "--encoding=UTF8")
        self.start()

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k ''"
        self._run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)

    def crash(self):
        """With no checkpoint, so that the next start has to recover."""
        self._run("pg_ctl", "stop", "-D", "data", "-m", "immediate")

    def is_running(self):
        return (self.folder / "data" / "postmaster.pid").exists()

    def __exit__(self, *_):
        if self.is_running():
            self.crash()
        super().__exit__()

    def _run(self, program, *arguments):
        command = [programs() / program, *arguments]
        subprocess.run(command, cwd=self.folder, user=USER, check=True, capture_output=True)


class Pooler(Server):
    """PgBouncer in transaction mode, with two connections to each database of a server."""

    def __init__(self, server):
        super().__init__()
        (self.folder / "users").write_text(f'"frft" "{PASSWORD}"\n')
        (self.folder / "ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={server.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users\nlogfile = log\n"
            "pool_mode = transaction\ndefault_pool_size = 2\n"
            "server_login_retry = 0\nquery_wait_timeout = 30\n"
        )
        self._process = subprocess.Popen([pgbouncer(), "-q", "ini"], cwd=self.folder, user=USER)
        while not self._is_listening():
            assert self._process.poll() is None, "PgBouncer did not start"
            time.sleep(0.01)

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        super().__exit__()

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
