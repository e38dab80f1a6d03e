"""Other people's programs that slow tests run, each installed on first use."""

import fcntl
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

TOOLS = Path(sys.prefix, "tools")


def run(*command, **settings):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **settings)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextmanager
def installing(name):
    """Gives the tool's folder, and whether that has yet to be filled."""
    (folder := TOOLS / name).mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield folder, not (folder / "installed").exists()
        (folder / "installed").touch()


def python_tool(package, program, *others):
    with installing(package.partition("[")[0]) as (folder, is_new):
        if is_new:
            run(sys.executable, "-m", "venv", folder)
            run(folder / "bin/pip", "install", "--quiet", package, *others, "setuptools<81")
    return folder / "bin" / program
