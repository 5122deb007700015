import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import pytest

from epsilon_lab.engine.cli.main import main

PROGRAM = str(Path(sys.executable).with_name("epsilon-lab"))


class Command:
    """The installed command, in a process of its own."""

    def __init__(self, home, **environment):
        self.environment = {**os.environ, "EPSILON_LAB_HOME": str(home), **environment}

    def run(self, *arguments, timeout=240):
        words = [PROGRAM, *map(str, arguments)]
        return subprocess.run(words, env=self.environment, capture_output=True, text=True, timeout=timeout)

    def json(self, *arguments):
        done = self.run(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def refused(self, *arguments):
        """The message of a command that must end as bad input does."""
        done = self.run(*arguments)
        assert (done.returncode, done.stdout) == (2, ""), done.stderr
        assert "Traceback" not in done.stderr
        return done.stderr


class CommandInProcess(Command):
    """The same entry point in this process: starting a new one costs more than most commands."""

    def run(self, *arguments):
        words = ["epsilon-lab", *map(str, arguments)]
        with (
            patch.dict(os.environ, self.environment),
            patch.object(sys, "argv", words),
            redirect_stdout(io.StringIO()) as out,
            redirect_stderr(io.StringIO()) as error,
            pytest.raises(SystemExit) as ended,
        ):
            main()
        return subprocess.CompletedProcess(words, ended.value.code, out.getvalue(), error.getvalue())
