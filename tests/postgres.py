"""A PostgreSQL server of one's own on loopback, for tests and benchmarks that restart it."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

PASSWORD = "s3cret-word"


def programs():
    """The folder of the server's programs, or None. Debian keeps them off PATH."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=0
    )
    return Path(found).resolve().parent if found else None


class Postgres:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp())
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self.folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"postgresql://frft:{PASSWORD}@127.0.0.1:{self.port}/postgres"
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

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.is_running():
            self.crash()
        shutil.rmtree(self.folder)

    def _run(self, program, *arguments):
        command = [programs() / program, *arguments]
        subprocess.run(command, cwd=self.folder, user=self._user, check=True, capture_output=True)
