"""Other users of a real Home Assistant, signed in as its pages would."""

from urllib.parse import urlencode

from scripts.harness.client import Client


def add_user(home, name="guest", group="system-users"):
    user = home.api.ws("config/auth/create", name=name, group_ids=[group])["user"]
    login = {"username": name, "password": home.password}
    home.api.ws("config/auth_provider/homeassistant/create", user_id=user["id"], **login)
    visitor, app = Client(home.url), {"client_id": f"{home.url}/"}
    start = app | {"redirect_uri": f"{home.url}/", "handler": ["homeassistant", None]}
    flow = visitor.request("/auth/login_flow", start).json()
    code = visitor.request(f"/auth/login_flow/{flow['flow_id']}", app | login).json()["result"]
    grant = urlencode(app | {"grant_type": "authorization_code", "code": code}).encode()
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    tokens = visitor.request("/auth/token", grant, headers=form).json()
    return Client(home.url, tokens["access_token"])
