"""Talk to a running Home Assistant as one user: REST, websocket and MCP."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPMessage
import json
import subprocess
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from websockets.sync.client import ClientConnection, connect

from .environments import guest_command

DOMAIN = "ha_claude_mcp"
ENDPOINT = f"/api/{DOMAIN}"
CONFIG_FLOWS = "/api/config/config_entries/flow"
OPTIONS_FLOWS = "/api/config/config_entries/options/flow"
TIMEOUT_SECONDS = 120

type Json = dict[str, Any]


@dataclass
class Response:
    """An HTTP reply of any status."""

    status: int
    headers: HTTPMessage
    body: bytes

    @property
    def ok(self) -> bool:
        return self.status < 300

    def raise_for_status(self) -> None:
        if not self.ok:
            raise RuntimeError(f"HTTP {self.status}: {self.body[:500]!r}")

    def json(self) -> Any:
        """Return the parsed body of a successful reply, or raise."""
        self.raise_for_status()
        return json.loads(self.body)


def tool_payload(result: Json) -> Json:
    """Return the JSON in the text block of an MCP tool result."""
    return json.loads(result["content"][0]["text"])


@dataclass
class Client:
    """A Home Assistant's address, and a token if signed in."""

    url: str
    token: str | None = None

    @property
    def endpoint(self) -> str:
        return self.url + ENDPOINT

    def request(
        self,
        path: str,
        body: Json | bytes | None = None,
        *,
        method: str | None = None,
        headers: dict[str, str] | None = None,
    ) -> Response:
        """GET, or POST when there is a body."""
        defaults = {"Content-Type": "application/json"}
        if self.token:
            defaults["Authorization"] = f"Bearer {self.token}"
        with closing(HTTPConnection(urlsplit(self.url).netloc, timeout=TIMEOUT_SECONDS)) as http:
            http.request(
                method or ("GET" if body is None else "POST"),
                path,
                json.dumps(body) if isinstance(body, dict) else body,
                defaults | (headers or {}),
            )
            reply = http.getresponse()
            return Response(reply.status, reply.headers, reply.read())

    def ws(self, command: str, /, **fields: Any) -> Any:
        """Run one websocket command and return its result."""
        with self._websocket(command, fields) as (_, result):
            return result

    @contextmanager
    def events(self, event_type: str) -> Iterator[Callable[[], Json]]:
        """Listen to the bus. Yields a function that waits for the next event's data."""
        with self._websocket("subscribe_events", {"event_type": event_type}) as (socket, _):
            yield lambda seconds=30: json.loads(socket.recv(seconds))["event"]["data"]

    def set_state(self, entity_id: str, state: str, **attributes: Any) -> None:
        self.request(f"/api/states/{entity_id}", {"state": state, "attributes": attributes}).json()

    def call_service(self, service: str, /, **data: Any) -> None:
        """Call a service such as `light.turn_on`."""
        self.request(f"/api/services/{service.replace('.', '/')}", data).json()

    def notifications(self) -> list[Json]:
        return self.ws("persistent_notification/get")

    def issues(self) -> list[str]:
        """Return the ids of the integration's issues in Repairs."""
        listed = self.ws("repairs/list_issues")["issues"]
        return [issue["issue_id"] for issue in listed if issue["domain"] == DOMAIN]

    def open_issue(self, issue_id: str, *choices: str) -> Json:
        """Open an issue's flow, pick some menu options, and return the page that follows."""
        path = "/api/repairs/issues/fix"
        page = self.request(path, {"handler": DOMAIN, "issue_id": issue_id}).json()
        for choice in choices:
            page = self.request(f"{path}/{page['flow_id']}", {"next_step_id": choice}).json()
        return page

    def is_running(self) -> bool:
        reply = self.request("/api/config")
        return reply.ok and reply.json()["state"] == "RUNNING"

    def onboard(self, username: str, password: str) -> Client:
        """Create the owner, and return a client with their long-lived token."""
        client_id = f"{self.url}/"
        owner = {"name": username.title(), "username": username, "password": password}
        created = self.request(
            "/api/onboarding/users", owner | {"client_id": client_id, "language": "en"}
        ).json()
        grant = {
            "grant_type": "authorization_code",
            "code": created["auth_code"],
            "client_id": client_id,
        }
        tokens = self.request(
            "/auth/token",
            urlencode(grant).encode(),
            headers={"Content-Type": "application/x-www-form-urlencoded"},
        ).json()
        session = Client(self.url, tokens["access_token"])
        token = session.ws("auth/long_lived_access_token", client_name="Harness", lifespan=365)
        return Client(self.url, token)

    def log_in(self, authorize_url: str, username: str, password: str) -> str:
        """Do what the login page does, and return the URL that it sends the browser back to."""
        address = urlsplit(authorize_url)
        self.request(f"{address.path}?{address.query}").raise_for_status()
        asked = dict(parse_qsl(address.query))
        passed_on = ("client_id", "redirect_uri", "code_challenge", "code_challenge_method")
        start = {key: asked[key] for key in passed_on} | {"handler": ["homeassistant", None]}
        flow = self.request("/auth/login_flow", start).json()
        login = {"client_id": asked["client_id"], "username": username, "password": password}
        code = self.request(f"/auth/login_flow/{flow['flow_id']}", login).json()["result"]
        return f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"

    def add_integration(self, domain: str = DOMAIN, **answers: Any) -> str:
        """Submit a one-form config flow, and return the id of the loaded entry."""
        form = self.request(CONFIG_FLOWS, {"handler": domain}).json()
        outcome = self.request(f"{CONFIG_FLOWS}/{form['flow_id']}", answers).json()
        if outcome["type"] != "create_entry" or outcome["result"]["state"] != "loaded":
            raise RuntimeError(f"{domain} was not set up: {outcome}")
        return outcome["result"]["entry_id"]

    def configure(self, *choices: str) -> Json:
        """Open Configure, make these choices in its menus, and return the page."""
        (entry,) = self.ws("config_entries/get", domain=DOMAIN)
        page = self.request(OPTIONS_FLOWS, {"handler": entry["entry_id"]}).json()
        for choice in choices:
            # Version 0.1 has no menu, and opens on the options.
            if page["type"] == "menu":
                path = f"{OPTIONS_FLOWS}/{page['flow_id']}"
                page = self.request(path, {"next_step_id": choice}).json()
        return page

    def set_options(self, **options: Any) -> None:
        """Save the options form with these values, and wait for the reload.

        Left out, `notify` and `ai_task_entity` are cleared, and the others stay as they are.
        """
        form = self.configure("options")
        outcome = self.request(f"{OPTIONS_FLOWS}/{form['flow_id']}", options).json()
        if outcome["type"] != "create_entry":
            raise RuntimeError(f"The options were refused: {outcome['errors']}")
        # The reload that saving starts gives no sign of its end. This one queues behind it.
        self.reload_integration()

    def reload_integration(self, domain: str = DOMAIN) -> None:
        for entry in self.ws("config_entries/get", domain=domain):
            self.request(f"/api/config/config_entries/entry/{entry['entry_id']}/reload", {}).json()

    def call_tool(self, tool: str, /, **arguments: Any) -> Json:
        """Call a tool with one plain POST, and return the JSON in its result."""
        params = {"name": tool, "arguments": arguments}
        reply = self.request(
            ENDPOINT,
            {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params},
            headers={
                "Accept": "application/json, text/event-stream",
                "MCP-Protocol-Version": "2025-11-25",
            },
        ).json()
        if "error" in reply:
            raise RuntimeError(f"{tool}: {reply['error']}")
        return tool_payload(reply["result"])

    def sdk_session(self, calls: list[tuple[str, Json]], major: int = 2) -> Json:
        """Make calls through the official client; return `sdk`, `revision`, `tools`, `results`."""
        report = subprocess.run(
            guest_command(f"mcp-{major}", "sdk_client"),
            input=json.dumps({"url": self.endpoint, "token": self.token, "calls": calls}).encode(),
            stdout=subprocess.PIPE,
            timeout=TIMEOUT_SECONDS,
            check=True,
        )
        return json.loads(report.stdout)

    @contextmanager
    def _websocket(self, command: str, fields: Json) -> Iterator[tuple[ClientConnection, Any]]:
        url = self.url.replace("http", "ws", 1) + "/api/websocket"
        with connect(url, proxy=None, max_size=None) as socket:
            socket.recv(TIMEOUT_SECONDS)
            socket.send(json.dumps({"type": "auth", "access_token": self.token}))
            socket.recv(TIMEOUT_SECONDS)
            socket.send(json.dumps({"id": 1, "type": command, **fields}))
            reply = json.loads(socket.recv(TIMEOUT_SECONDS))
            if not reply["success"]:
                raise RuntimeError(f"{command}: {reply['error']}")
            yield socket, reply["result"]
