"""Throwaway PostgreSQL and MariaDB servers that listen only on a Unix socket in their folder."""

from collections.abc import Iterator
from contextlib import contextmanager
import os
from pathlib import Path
import shutil
import signal
import subprocess

from .process import wait_for

_START_SECONDS = 120
_STOP_SECONDS = 30
_NOBODY = 65534


@contextmanager
def postgresql(folder: Path) -> Iterator[str]:
    """Run a server, and yield the URL of a database that does not exist yet."""
    user, data = _not_as_root(folder), f"--pgdata={folder}/data"
    _prepare([*user, "initdb", data, "--username=test", "--auth=trust", "--locale=C.UTF-8"], folder)
    settings = ["--listen_addresses=", f"--unix_socket_directories={folder}", "--fsync=off"]
    command = [*user, "postgres", "-D", f"{folder}/data", *settings]
    # SIGTERM would wait for every client to leave.
    with _serving(command, folder, "ready to accept connections", signal.SIGINT):
        yield f"postgresql://test@/recorder?host={folder}"


@contextmanager
def mariadb(folder: Path) -> Iterator[str]:
    """Run a server, and yield the URL of a database that does not exist yet."""
    (folder / "data").mkdir()
    base = Path(shutil.which("mariadbd")).resolve().parents[1]
    command = [
        "mariadbd",
        "--no-defaults",
        f"--basedir={base}",
        f"--datadir={folder}/data",
        f"--socket={folder}/socket",
        "--skip-networking",
        # With no accounts there is nothing to install. The folder is private to this user.
        "--skip-grant-tables",
        "--innodb-flush-log-at-trx-commit=0",
        "--debug-no-sync",
        *(["--user=root"] if os.geteuid() == 0 else []),
    ]
    with _serving(command, folder, "ready for connections", signal.SIGTERM):
        yield f"mysql://test@localhost/recorder?unix_socket={folder}/socket"


def _not_as_root(folder: Path) -> list[str]:
    """Return what goes before a command that refuses to run as root."""
    if os.geteuid() != 0:
        return []
    # This also suits a normal user who is root only inside the network namespace.
    renamed = ["unshare", f"--map-user={_NOBODY}", f"--map-group={_NOBODY}"]
    if subprocess.run([*renamed, "true"], stderr=subprocess.DEVNULL).returncode == 0:
        return renamed
    os.chown(folder, _NOBODY, _NOBODY)
    return ["setpriv", f"--reuid={_NOBODY}", f"--regid={_NOBODY}", "--clear-groups"]


def _prepare(command: list[str], folder: Path) -> None:
    subprocess.run(
        command, cwd=folder, stdout=subprocess.DEVNULL, timeout=_START_SECONDS, check=True
    )


@contextmanager
def _serving(command: list[str], folder: Path, ready: str, stop: signal.Signals) -> Iterator[None]:
    log = folder / "output.log"
    with log.open("wb") as output:
        # In a group of its own, because Ctrl-C is for the caller, which then stops it in order.
        server = subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=os.environ | {"LC_ALL": "C"},
            process_group=0,
        )

    def is_ready() -> bool:
        if server.poll() is not None:
            raise RuntimeError(f"The server did not start:\n{log.read_text()[-4000:]}")
        return ready in log.read_text()

    try:
        wait_for(is_ready, "the database server", _START_SECONDS)
        yield
    finally:
        server.send_signal(stop)
        try:
            server.wait(_STOP_SECONDS)
        finally:
            server.kill()
            server.wait()
