"""A stand-in for Anthropic's API on 127.0.0.1. Point ANTHROPIC_BASE_URL at it."""

from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
import json
from threading import Event, Thread
from typing import Self
from urllib.parse import urlsplit

from .client import Client, Json

HANG_SECONDS = 120

# Takes a Messages request. Returns content blocks, an HTTP status to fail with, or None to hang.
type Script = Callable[[Json], list[Json] | int | None]


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def tool_use_block(name: str, arguments: Json) -> Json:
    return {"type": "tool_use", "id": f"toolu_{name}", "name": name, "input": arguments}


class MockAnthropic(ThreadingHTTPServer):
    """Answers from `script`, and keeps each Messages request in `requests`."""

    def __init__(self, script: Script) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.requests: list[Json] = []
        self.closing = Event()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self) -> Self:
        Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_exception: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: MockAnthropic

    def do_GET(self) -> None:
        # With no models listed, a client falls back on what it knows of its default.
        self._send_json(200, {"data": [], "has_more": False, "first_id": None, "last_id": None})

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if urlsplit(self.path).path != "/v1/messages":
            self._send_json(200, {"input_tokens": 1})
            return
        self.server.requests.append(request)
        answer = self.server.script(request)
        if answer is None:
            self.server.closing.wait(HANG_SECONDS)
        elif isinstance(answer, int):
            error = {"type": "api_error", "message": "The stand-in was told to fail"}
            self._send_json(answer, {"type": "error", "error": error})
        elif request.get("stream"):
            events = _stream_of(_message(request, answer))
            text = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
            self._send(200, "text/event-stream", text)
        else:
            self._send_json(200, _message(request, answer))

    def log_message(self, *_arguments: object) -> None:
        """Stay quiet."""

    def _send_json(self, status: int, body: Json) -> None:
        self._send(status, "application/json", json.dumps(body))

    def _send(self, status: int, content_type: str, text: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body := text.encode())))
        self.end_headers()
        self.wfile.write(body)


def _message(request: Json, blocks: list[Json]) -> Json:
    uses_tool = any(block["type"] == "tool_use" for block in blocks)
    return {
        "id": f"msg_{len(request['messages'])}",
        "type": "message",
        "role": "assistant",
        "model": request["model"],
        "content": blocks,
        "stop_reason": "tool_use" if uses_tool else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


def _stream_of(message: Json) -> Iterator[Json]:
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    delta = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": delta, "usage": message["usage"]}
    yield {"type": "message_stop"}


def use_as_writer(api: Client, **options: object) -> str:
    """Add core's Anthropic integration, and have its AI Task entity write the messages."""
    api.add_integration("anthropic", api_key="made-up")
    states = api.request("/api/states").json()
    (entity_id,) = (
        item["entity_id"] for item in states if item["entity_id"].startswith("ai_task.")
    )
    api.set_options(ai_task_entity=entity_id, **options)
    return entity_id
