"""A config folder and the Home Assistant process that runs on it."""

from collections.abc import Callable
import compileall
import json
from pathlib import Path
import re
import secrets
import shutil
import signal
import socket
import subprocess
import time
from typing import Any, Self
import weakref

from .client import DOMAIN, Client
from .environments import NEWEST, ROOT, TIME_ZONE, guest_command
from .ports import Reservation, listeners_on, open_files

USERNAME = "demo"
BOOT_SECONDS = 180
WORKING_TREE = ROOT / "custom_components" / DOMAIN
LOG_RECORD_START = re.compile(r"^(?=\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)", re.MULTILINE)
EXPECTED_WARNING = re.compile("We found a custom integration|Login attempt or request with invalid")


def wait_for[T](check: Callable[[], T], what: str, seconds: float = 30) -> T:
    """Poll until `check` returns something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {what}")
        time.sleep(0.1)
    return result


def free_port() -> int:
    """Return a free loopback port."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def interrupt_on_termination() -> None:
    """Take SIGTERM and SIGHUP as Ctrl-C, so that homes are stopped and their folders deleted."""
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) is not signal.SIG_IGN:  # As under nohup.
            signal.signal(ending, signal.default_int_handler)


class HomeAssistant:
    """A real Home Assistant on 127.0.0.1. As a context manager it starts and stops."""

    api: Client
    """The owner's client, from the first start on."""

    def __init__(
        self,
        folder: Path,
        release: str = NEWEST,
        *,
        config: dict[str, Any] | None = None,
        port: int = 0,
        env: dict[str, str] | None = None,
        integration: Path | None = WORKING_TREE,
    ) -> None:
        """Fill a new config folder.

        `config` adds or replaces keys of configuration.yaml; `env` is the whole environment.
        """
        self.folder = folder
        self.release = release
        self.env = env or {}
        self.password = secrets.token_urlsafe(9)
        self._reservation = Reservation(port)
        weakref.finalize(self, self._reservation.close)
        self.port = self._reservation.port
        self.url = f"http://127.0.0.1:{self.port}"
        self.storage = folder / ".storage"
        self.process: subprocess.Popen[bytes] | None = None
        self._log_file = folder / "output.log"

        self.storage.mkdir(parents=True)
        if integration:
            self.install(integration)
        core = {"name": "Home", "time_zone": TIME_ZONE, "country": "DE", "internal_url": self.url}
        base = {
            "homeassistant": core,
            "recorder": {"auto_purge": False},
            "history": {},
            # These only report that ffmpeg and libturbojpeg are missing.
            "logger": {"logs": {"haffmpeg": "fatal", "homeassistant.components.camera": "fatal"}},
        }
        # JSON is YAML too.
        (folder / "configuration.yaml").write_text(json.dumps(base | (config or {}), indent=2))
        # Stored settings count as confirmed. An `http:` key in YAML is only a trial, which
        # goes back to listening on every interface after five minutes.
        self.store("http", 1, {"server_host": ["127.0.0.1"], "server_port": self.port})
        # The core_config step would add integrations that use the internet.
        self.store("onboarding", 4, {"done": ["core_config", "analytics", "integration"]})

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_exception: object) -> None:
        self.stop()
        self._reservation.share()

    def install(self, integration: Path) -> None:
        """Copy the integration into the config folder, in place of the one that is there."""
        installed = self.folder / "custom_components" / DOMAIN
        if installed.exists():
            shutil.rmtree(installed)
        # Once for all homes: the copy keeps the files' times, so the bytecode stays valid.
        compileall.compile_dir(integration, quiet=1)
        shutil.copytree(integration, installed)

    def start(self) -> None:
        """Boot, onboard on the first start, and return once Home Assistant is running."""
        command = guest_command(f"ha-{self.release}", "boot")
        with self._log_file.open("ab") as output:
            self.process = subprocess.Popen(
                [*command, "--config", str(self.folder), "--skip-pip", "--log-no-color"],
                stdin=subprocess.PIPE,  # It ends when this closes, so it cannot outlive us.
                stdout=output,
                stderr=output,
                env=self.env,
                process_group=0,  # Ctrl-C is for the caller, which then stops us in order.
            )
        try:
            self._wait_during_boot(self._is_listening)
            if not hasattr(self, "api"):
                self._wait_during_boot(lambda: Client(self.url).request("/api/onboarding").ok)
                self.api = Client(self.url).onboard(USERNAME, self.password)
                # Tokens are saved with a delay, and must outlive a kill.
                auth = self.storage / "auth"
                self._wait_during_boot(lambda: "long_lived_access_token" in auth.read_text())
            self._wait_during_boot(self.api.is_running)
        except BaseException as error:
            self.kill()
            error.add_note(f"The log ends:\n{self.log()[-4000:]}")
            raise

    def stop(self) -> None:
        """Shut down cleanly."""
        if self.process:
            self.process.terminate()
            try:
                self.process.wait(60)
            finally:
                self.kill()

    def kill(self) -> None:
        """End the process at once, as a power cut would."""
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process.stdin.close()
            self.process = None

    def restart(self) -> None:
        """Stop cleanly and start again, with the same port and tokens."""
        self.stop()
        self.start()

    def log(self) -> str:
        """Return the output of every run so far."""
        return self._log_file.read_text(errors="replace")

    def log_problems(self) -> list[str]:
        """Return the warnings, errors and tracebacks that name the integration."""
        return [
            record
            for record in LOG_RECORD_START.split(self.log())
            if DOMAIN in record
            and re.search(r" (WARNING|ERROR|CRITICAL) |Traceback|Warning:", record)
            and not EXPECTED_WARNING.search(record)
        ]

    def store(self, key: str, version: int, data: Any) -> None:
        """Write a file of .storage, for the next start."""
        (self.storage / key).write_text(json.dumps({"version": version, "key": key, "data": data}))

    def _is_listening(self) -> bool:
        """Tell whether the port is served, without a word to a server that may be another's."""
        listeners = listeners_on(self.port)
        if listeners and not listeners <= open_files(self.process.pid):
            raise RuntimeError(f"Another process listens on port {self.port}")
        return bool(listeners)

    def _wait_during_boot(self, check: Callable[[], bool]) -> None:
        def ready() -> bool:
            if self.process.poll() is not None or "recovery mode" in self.log():
                raise RuntimeError(f"Home Assistant {self.release} did not start")
            try:
                return check()
            except OSError:
                return False

        wait_for(ready, "Home Assistant to start", BOOT_SECONDS)
