"""The HTTP side of the endpoint: sign-in, Origin and status codes."""

import asyncio
from contextlib import aclosing, suppress
from http import HTTPStatus

from aiohttp import hdrs, web
import jwt
from yarl import URL

from homeassistant.components.http.const import KEY_HASS_REFRESH_TOKEN_ID, KEY_HASS_USER
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.http import KEY_AUTHENTICATED, KEY_HASS, HomeAssistantView
from homeassistant.helpers.json import json_bytes
from homeassistant.helpers.network import NoURLAvailableError, get_url
from homeassistant.util.json import json_loads_object

from .common.address import LOOPBACK_HOSTS, requested_base
from .common.internals import Feature, FeatureError, core_imports, internals
from .const import DOMAIN, ENDPOINT_PATH, TITLE
from .protocol.events import EventStream
from .protocol.jsonrpc import INVALID_REQUEST, Request, RpcError, parse_request
from .protocol.revisions import wants_null_id
from .protocol.server import async_answer
from .tools.tool import NOT_RUNNING, Call

with core_imports(Feature.SIGN_IN):
    from homeassistant.components.auth.login_flow import WellKnownOAuthInfoView

METADATA_PATH = f"/.well-known/oauth-protected-resource{ENDPOINT_PATH}"
ISSUER_METADATA_PATH = f"/.well-known/oauth-authorization-server{ENDPOINT_PATH}"
MAX_BODY_BYTES = 1024 * 1024
BODY_SECONDS = 30
WRITE_SECONDS = 30
_UNKNOWN_HOST = (
    "This host is not one of Home Assistant's URLs. Set it under Settings > System > Network."
)


@callback
def async_register_views(hass: HomeAssistant) -> None:
    """Register the views. They cannot be removed, so each request looks the entry up."""
    hass.http.register_view(EndpointView)
    hass.http.register_view(ResourceMetadataView)
    hass.http.register_view(IssuerMetadataView)


class EndpointView(HomeAssistantView):
    """MCP over Streamable HTTP."""

    url = ENDPOINT_PATH
    name = f"api:{DOMAIN}"
    # Core would count a request with no token as a failed login; every OAuth client sends one.
    requires_auth = False

    async def get(self, request: web.Request) -> web.Response:
        """Say what this URL is for."""
        return web.Response(
            status=HTTPStatus.METHOD_NOT_ALLOWED,
            headers={hdrs.ALLOW: "POST"},
            text="This is Home Assistant's MCP endpoint for Claude. "
            "Add this URL to an MCP client; it has no web page.",
        )

    delete = get

    async def post(self, request: web.Request) -> web.StreamResponse:
        """Answer one JSON-RPC message."""
        hass = request.app[KEY_HASS]
        rpc: Request | None = None
        try:
            _check_origin(hass, request.headers.get(hdrs.ORIGIN))
            _call_of(hass, request)
            if not request.get(KEY_AUTHENTICATED):
                return _challenge(hass, request)
            if (rpc := await _async_read_request(hass, request)) is None:
                return web.Response(status=HTTPStatus.ACCEPTED)
            # The entry may have gone while the body was arriving.
            call = _call_of(hass, request)
            answer = await async_answer(rpc, request.headers, call)
            if isinstance(answer, EventStream):
                return await _async_stream(hass, request, answer)
            return self.json(answer)
        except RpcError as err:
            response = err.response(rpc.id if rpc else None)
            if response["id"] is None and not wants_null_id(request.headers):
                del response["id"]
            return self.json(response, err.status)


class ResourceMetadataView(HomeAssistantView):
    """RFC 9728 metadata that names the endpoint's full URL, which 2026.10's own does not."""

    url = METADATA_PATH
    name = f"{DOMAIN}:resource_metadata"
    requires_auth = False
    cors_allowed = True

    async def get(self, request: web.Request) -> web.Response:
        """Point a client at Home Assistant's own sign-in."""
        hass = request.app[KEY_HASS]
        if (base := requested_base(hass)) is None:
            return self.json_message(_UNKNOWN_HOST, HTTPStatus.NOT_FOUND)
        is_mapped = base != get_url(hass, require_current_request=True)
        return self.json(
            {
                "resource": base + ENDPOINT_PATH,
                "authorization_servers": [base + ENDPOINT_PATH if is_mapped else base],
                "bearer_methods_supported": ["header"],
                "resource_name": TITLE,
            }
        )


class IssuerMetadataView(HomeAssistantView):
    """Core's RFC 8414 metadata with the port that was used. Core's own names the inner one."""

    url = ISSUER_METADATA_PATH
    name = f"{DOMAIN}:issuer_metadata"
    requires_auth = False
    cors_allowed = True

    async def get(self, request: web.Request) -> web.Response:
        """Describe Home Assistant's own sign-in, under the issuer that this path stands for."""
        if (base := requested_base(request.app[KEY_HASS])) is None:
            return self.json_message(_UNKNOWN_HOST, HTTPStatus.NOT_FOUND)
        try:
            with internals(Feature.SIGN_IN):
                metadata = json_loads_object(
                    (await WellKnownOAuthInfoView().get(request)).text or ""
                )
        except FeatureError as err:
            return self.json_message(str(err), HTTPStatus.NOT_IMPLEMENTED)
        endpoints = {
            key: base + URL(str(value)).path
            for key, value in metadata.items()
            if key.endswith("_endpoint")
        }
        return self.json(metadata | endpoints | {"issuer": base + ENDPOINT_PATH})


async def _async_stream(
    hass: HomeAssistant, request: web.Request, stream: EventStream
) -> web.StreamResponse:
    """Send server-sent events until the stream ends, or its reader leaves or stops reading."""
    # The last header keeps nginx from holding events back.
    headers = {
        "Content-Type": "text/event-stream",
        "Cache-Control": "no-cache",
        "X-Accel-Buffering": "no",
    }
    response = web.StreamResponse(headers=headers)
    token_id = request.get(KEY_HASS_REFRESH_TOKEN_ID, "")
    stop_watching_token = hass.auth.async_register_revoke_token_callback(token_id, stream.revoke)
    if token_id and not hass.auth.async_get_refresh_token(token_id):
        stream.revoke()  # The token was revoked while the body was arriving.
    try:
        async with aclosing(stream.messages()) as messages:
            async for message in messages:
                async with asyncio.timeout(WRITE_SECONDS):
                    await response.prepare(request)
                    await response.write(b"data: " + json_bytes(message) + b"\n\n")
    except TimeoutError, ConnectionError:
        if request.transport:
            request.transport.abort()
    finally:
        stop_watching_token()
    return response


def _challenge(hass: HomeAssistant, request: web.Request) -> web.Response:
    base = requested_base(hass)
    detail = f'resource_metadata="{base}{METADATA_PATH}"' if base else f'realm="{DOMAIN}"'
    headers = {hdrs.WWW_AUTHENTICATE: f"Bearer {detail}"}
    text = "Sign in with Home Assistant, or send a long-lived access token as a Bearer token."
    authorization = request.headers.get(hdrs.AUTHORIZATION)
    if authorization is not None and not _was_issued_here(hass, authorization):
        # Only a 401 that is raised counts as a failed login.
        raise web.HTTPUnauthorized(headers=headers, text=text)
    return web.Response(status=HTTPStatus.UNAUTHORIZED, headers=headers, text=text)


def _was_issued_here(hass: HomeAssistant, authorization: str) -> bool:
    """Tell whether a refused token is genuine but for its age. It grants nothing."""
    token = authorization.removeprefix("Bearer ")
    try:
        issuer = jwt.decode(token, options={"verify_signature": False}).get("iss")
        if (login := hass.auth.async_get_refresh_token(str(issuer))) is None:
            return False
        jwt.decode(token, login.jwt_key, algorithms=["HS256"], options={"verify_exp": False})
    except jwt.PyJWTError, UnicodeError:
        return False
    return login.user.is_active


def _call_of(hass: HomeAssistant, request: web.Request) -> Call:
    if (call := Call.of(hass, request.get(KEY_HASS_USER))) is None:
        raise RpcError(INVALID_REQUEST, NOT_RUNNING, HTTPStatus.NOT_FOUND)
    return call


def _check_origin(hass: HomeAssistant, origin: str | None) -> None:
    """Refuse an unknown Origin. The Host header is no guide, because of DNS rebinding."""
    if origin is None:
        return
    allowed = ["https://claude.ai", hass.config.internal_url, hass.config.external_url]
    for options in ({"allow_external": False}, {"allow_internal": False, "prefer_cloud": True}):
        with suppress(NoURLAvailableError):
            allowed.append(get_url(hass, **options))
    with suppress(ValueError):
        url = URL(origin)
        if url.host in LOOPBACK_HOSTS or any(
            (url.scheme, url.host, url.port) == (known.scheme, known.host, known.port)
            for known in map(URL, filter(None, allowed))
        ):
            return
    raise RpcError(
        INVALID_REQUEST,
        "This Origin is not one of Home Assistant's URLs, a loopback address or claude.ai.",
        HTTPStatus.FORBIDDEN,
    )


async def _async_read_request(hass: HomeAssistant, request: web.Request) -> Request | None:
    too_large = RpcError(
        INVALID_REQUEST,
        "The request body is limited to 1 MiB.",
        HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    )
    if (request.content_length or 0) > MAX_BODY_BYTES:
        raise too_large
    try:
        async with asyncio.timeout(BODY_SECONDS):
            body = await request.clone(client_max_size=MAX_BODY_BYTES).read()
    except web.HTTPRequestEntityTooLarge:
        raise too_large from None
    except TimeoutError:
        raise RpcError(
            INVALID_REQUEST, "The request body did not arrive in time.", HTTPStatus.REQUEST_TIMEOUT
        ) from None
    except web.RequestPayloadError:
        raise RpcError(INVALID_REQUEST, "The request body's encoding is broken.") from None
    return await hass.async_add_executor_job(parse_request, body)
