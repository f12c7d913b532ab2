"""JSON-RPC 2.0 messages."""

from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from ..common.errors import RefusedError
from ..common.jsontext import parse_json

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
HEADER_MISMATCH = -32020
UNSUPPORTED_VERSION = -32022

type Message = dict[str, Any]


class RpcError(Exception):
    """A JSON-RPC error, with the HTTP status that goes with it."""

    def __init__(
        self, code: int, message: str, status: HTTPStatus = HTTPStatus.BAD_REQUEST, data: Any = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.request_id: str | int | None = None
        self.error = {"code": code, "message": message} | ({"data": data} if data else {})

    def response(self, request_id: str | int | None = None) -> Message:
        """Return the error as a response message."""
        request_id = self.request_id if request_id is None else request_id
        return {"jsonrpc": "2.0", "id": request_id, "error": self.error}


@dataclass(frozen=True, slots=True)
class Request:
    """A message that wants an answer."""

    id: str | int
    method: str
    params: dict[str, Any]

    def response(self, result: Message) -> Message:
        """Return the response that carries a result."""
        return {"jsonrpc": "2.0", "id": self.id, "result": result}


def parse_request(body: bytes) -> Request | None:
    """Read one message. None stands for a notification or a response: neither is answered."""
    try:
        message = parse_json(body.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise RpcError(PARSE_ERROR, "The body is not UTF-8.") from None
    except RefusedError as err:
        raise RpcError(PARSE_ERROR, f"The body is not usable JSON: {err}.") from None
    if isinstance(message, list):
        raise RpcError(INVALID_REQUEST, "Batches are not served. Send one message per request.")
    if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
        raise RpcError(INVALID_REQUEST, 'The body must be an object with "jsonrpc": "2.0".')
    if "method" not in message and "id" in message and message.keys() & {"result", "error"}:
        return None
    method, params = message.get("method"), message.get("params")
    if not isinstance(method, str) or not isinstance(params, dict | None):
        error = RpcError(INVALID_REQUEST, '"method" must be a string and "params" an object.')
        if type(message.get("id")) in (str, int):
            error.request_id = message["id"]
        raise error
    if "id" not in message:
        return None
    if type(message["id"]) not in (str, int):
        raise RpcError(INVALID_REQUEST, '"id" must be a string or a whole number.')
    return Request(message["id"], method, params or {})
