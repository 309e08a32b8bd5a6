import pytest
from helpers import frft


@pytest.mark.parametrize("command", ["embed", "report", "ask", "serve", "status", "export", "copy"])
def test_a_missing_argument_gives_the_usage(command):
    result = frft(command)
    assert result.returncode == 2
    assert "Missing argument" in result.stderr
    assert "Traceback" not in result.stderr
