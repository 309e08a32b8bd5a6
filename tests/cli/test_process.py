"""What the command sets up for its own process, and its progress."""

import multiprocessing
import os
import signal
import sys
from contextlib import closing

import pytest
from helpers import TRUTH, frft_process, python, random_triples

from frft_engine.cli import process, terminal
from frft_engine.cli.embed import embed
from frft_engine.common.worker import Worker

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the cache folder is set by XDG")


@pytest.fixture
def answers(tmp_path):
    rows = (f"{h},{w},{loser}" for h, w, loser in random_triples(TRUTH, 900, noise=0.3, lapse=0.1))
    path = tmp_path / "answers.csv"
    path.write_text("\n".join(["head,winner,loser", *rows]))
    return path


def environment(cache, **settings):
    plain = {k: v for k, v in os.environ.items() if not k.startswith(("JAX_", "XLA_"))}
    return plain | {"XDG_CACHE_HOME": str(cache)} | settings


@pytest.mark.slow
def test_the_cache_is_used_and_a_damaged_or_impossible_one_does_no_lasting_harm(tmp_path, answers):
    def embedded(cache, **settings):
        return frft_process(
            "embed", answers, "--dim", 2, env=environment(cache, **settings), check=True
        )

    first = embedded(tmp_path)
    entries = list((tmp_path / "frft" / "compiled").glob("*-cache"))
    assert entries
    assert "cache hit" in embedded(tmp_path, JAX_LOG_COMPILES="1").stderr
    for entry in entries:
        entry.write_bytes(b"damaged")
    for cache in tmp_path, answers:  # nobody can make a folder in a file, not even root
        again = embedded(cache)
        assert again.stdout == first.stdout
        assert "cache" not in again.stderr.lower()
    assert "cache hit" in embedded(tmp_path, JAX_LOG_COMPILES="1").stderr


def test_a_user_with_no_home_gets_no_cache(monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr("pwd.getpwuid", lambda uid: {}[uid])
    process._set_up_jax()  # noqa: SLF001
    assert list(os.environ) == ["XLA_PYTHON_CLIENT_PREALLOCATE"]


def test_a_worker_outlives_ctrl_c_while_it_starts():
    others = set(multiprocessing.active_children())
    with closing(Worker(niceness=0)) as worker:
        future = worker.submit(abs, -3)
        (child,) = set(multiprocessing.active_children()) - others
        os.kill(child.pid, signal.SIGINT)
        assert future.result() == 3


@pytest.mark.parametrize("own", [False, True])
@pytest.mark.slow
def test_a_gpu_is_not_reserved_and_the_users_settings_stay(tmp_path, own):
    script = """
import os
from frft_engine.cli import main
try:
    main()
finally:
    import jax
    print(os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"], jax.config.jax_compilation_cache_dir)
"""
    theirs = {"XLA_PYTHON_CLIENT_PREALLOCATE": "true", "JAX_COMPILATION_CACHE_DIR": "theirs"}
    env = environment(tmp_path, **(theirs if own else {}))
    last = python("-c", script, "--version", env=env, check=True).stdout.splitlines()[-1]
    assert last == ("true theirs" if own else f"false {tmp_path / 'frft' / 'compiled'}")


@pytest.mark.slow
def test_a_long_fit_shows_progress_without_a_terminal(tmp_path, answers, capsys, monkeypatch):
    monkeypatch.setattr(terminal, "QUIET_SECONDS", 0)
    embed(answers, tmp_path / "map.csv")
    lines = capsys.readouterr().err.splitlines()
    assert "trying dimensions: round 1 at dim 3" in lines  # from the threads of the folds
