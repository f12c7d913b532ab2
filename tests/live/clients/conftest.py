"""A bare account for each outside client, and the two calls that each has to make."""

from contextlib import contextmanager
import json
import os
from pathlib import Path
import pty
import re
import select
import shutil
import signal
import subprocess

import pytest

from scripts.harness.client import tool_payload
from scripts.harness.environments import ROOT
from scripts.harness.process import wait_for


class Screen:
    """The user's side of a terminal."""

    def __init__(self, descriptor):
        self.descriptor, self.shown = descriptor, b""

    def read(self, pattern):
        def find():
            if select.select([self.descriptor], [], [], 0)[0]:
                self.shown += os.read(self.descriptor, 65536)
            return re.search(pattern, self.shown.decode(errors="replace"))

        try:
            return wait_for(find, pattern, 90)
        finally:
            print(self.shown)

    def type(self, line):
        os.write(self.descriptor, f"{line}\r".encode())


class Account:
    """Runs Node programs with a new HOME and none of this process's environment."""

    packages = ROOT / ".cache" / "clients" / "node_modules"

    def __init__(self, folder):
        self.folder = folder
        self.node = shutil.which("node")
        self.env = {"HOME": str(folder), "PATH": f"{Path(self.node).parent}:/usr/bin:/bin"}

    def run(self, program, *arguments, job=None):
        done = subprocess.run(
            [self.node, self.packages / program, *arguments],
            input=json.dumps(job) if job else "",
            capture_output=True,
            text=True,
            cwd=self.folder,
            env=self.env,
            timeout=180,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    @contextmanager
    def terminal(self, program, *arguments):
        ours, theirs = pty.openpty()
        process = subprocess.Popen(
            [self.node, self.packages / program, *arguments],
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            cwd=self.folder,
            env=self.env,
            start_new_session=True,
        )
        try:
            yield Screen(ours)
            assert process.wait(60) == 0
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            os.close(ours)
            os.close(theirs)


class Errand:
    """One call to each tool, and the check that both did their work."""

    def __init__(self, home, name):
        self.home, self.name, self.entity_id = home, f"前門 {name}", f"sensor.{name}"
        for state in ("20.5", "21.5"):
            home.api.set_state(self.entity_id, state, unit_of_measurement="°C")
        create = {"action": "create", "name": self.name, "event_type": "doorbell"}
        self.calls = [
            ("get_history", {"entity_id": self.entity_id}),
            ("manage_event_subscription", create),
        ]

    def check(self, results):
        history, created = map(tool_payload, results)
        rows = history["entities"][self.entity_id]["states"]
        assert [row["state"] for row in rows] == ["20.5", "21.5"]
        listed = self.home.api.call_tool("manage_event_subscription", action="list")
        (stored,) = listed["subscriptions"]
        assert (stored["id"], stored["name"]) == (created["subscription"]["id"], self.name)


@pytest.fixture
def account(tmp_path):
    return Account(tmp_path)


@pytest.fixture
def errand(home, request):
    return Errand(home, request.function.__name__)
