"""Fixtures import what they need themselves, so that a sort's test needs no browser or server."""

import gc
import os
import shutil
import subprocess
import uuid

import pytest
from hypothesis import HealthCheck, settings

# Workers share the cores, and idle BLAS threads that spin make small matrices ten times as slow.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Tests start the command some hundred times, and without bytecode each start takes twice as long.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
gc.set_threshold(50_000)  # as the command does: JAX has very many objects to search

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_configure(config):
    """Let the workers, the processes that tests start and later runs reuse compiled code."""
    if hasattr(config, "workerinput"):  # a worker inherits these
        return
    os.environ["JAX_COMPILATION_CACHE_DIR"] = str(config.rootpath / ".pytest_cache" / "compiled")
    os.environ["JAX_COMPILATION_CACHE_MAX_SIZE"] = str(10**8)  # only with a size does JAX lock it
    os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"


def pytest_itemcollected(item):
    """A test that needs a browser, a database or a server's process is slow."""
    needs = {
        *item.fixturenames,
        getattr(item, "callspec", None) and item.callspec.params.get("home"),
    }
    if needs & {"browser", "firefox", "database", "postgres_server", "postgres", "serve_process"}:
        item.add_marker(pytest.mark.slow)


def do_without(what_is_missing):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what_is_missing)


@pytest.fixture(scope="session")
def postgres_server():
    from postgres import Postgres, programs

    if not programs():
        do_without("PostgreSQL's server is not installed")
    with Postgres() as server:
        yield server


@pytest.fixture
def own_postgres(postgres_server):
    """A server that a test may restart, or leave down."""
    yield postgres_server
    if not postgres_server.is_running():
        postgres_server.start()


@pytest.fixture
def pooler(own_postgres):
    """PgBouncer in transaction mode, in front of that server."""
    from postgres import Pooler, pgbouncer

    if not pgbouncer():
        do_without("PgBouncer is not installed")
    with Pooler(own_postgres) as pooler:
        yield pooler


@pytest.fixture(scope="session")
def database(request):
    """The address of a database to make studies in."""
    return os.environ.get("FRFT_TEST_POSTGRES") or request.getfixturevalue("postgres_server").url


@pytest.fixture(params=["sqlite", "postgres"])
def home(request, tmp_path):
    """The place for a new study, in each store."""
    if request.param == "sqlite":
        return str(tmp_path / "study.frft")
    database = request.getfixturevalue("database")
    return f"{database}{'&' if '?' in database else '?'}name={uuid.uuid4()}"


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    names = os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        do_without("no Chromium on PATH or in $CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    """A fresh browser profile. A script error on the page fails the test."""
    errors = []
    with browser.new_context() as context:
        context.set_default_timeout(30_000)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert not errors


@pytest.fixture(scope="session")
def axe(tmp_path_factory):
    """The script of the accessibility checker, from npm's registry."""
    if not (npm := shutil.which("npm")):
        do_without("npm is not installed")
    folder = tmp_path_factory.mktemp("axe")
    install = "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund"
    subprocess.run([npm, *install, "axe-core@4"], check=True)
    return (folder / "node_modules" / "axe-core" / "axe.min.js").read_text()


@pytest.fixture
def audit(page, axe):
    """Call it on each screen. What axe finds serious fails the test at its end."""
    findings = []

    def run():
        if not page.evaluate("'axe' in window"):
            page.evaluate(axe)
        for rule in page.evaluate("axe.run({ resultTypes: ['violations'] })")["violations"]:
            if rule["impact"] in ("serious", "critical"):
                findings.append((rule["id"], [node["html"] for node in rule["nodes"]][:3]))

    yield run
    assert not findings


def _servers(kind, tmp_path):
    servers = []

    def start(*options, study=tmp_path / "study.frft"):
        servers.append(kind(study, *options))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()


@pytest.fixture
def serve(tmp_path):
    """Starts `frft serve` in a thread, on this test's study file and with these options."""
    from server import ServerThread

    yield from _servers(ServerThread, tmp_path)


@pytest.fixture
def serve_process(tmp_path):
    """As `serve`, in a process: for tests of kills, of several servers and of worker processes."""
    from server import ServerProcess

    yield from _servers(ServerProcess, tmp_path)


@pytest.fixture
def solo(tmp_path):
    """Starts `frft sort` in a thread, on the items that are given as `study`."""
    from server import SoloThread

    yield from _servers(SoloThread, tmp_path)


@pytest.fixture
def pictures(tmp_path):
    from PIL import Image

    folder = tmp_path / "pictures"
    folder.mkdir()
    for shade in range(6):
        Image.new("RGB", (60, 40), (50 * shade, 90, 120)).save(folder / f"{shade}.png")
    return folder
