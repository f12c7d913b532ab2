"""Real Home Assistant processes, and how the tests are shared out among workers."""

import pytest

from scripts.harness.environments import NEWEST, OLDEST
from scripts.harness.process import HomeAssistant
from scripts.harness.sample_home import sample_home
from tests.live.push_service import push_service, register

SHARED_HOMES = "shared_homes"
# These start first, so that none is left to run alone at the end.
LONGEST_FIRST = (
    "test_upgrade",
    "test_defaults",
    SHARED_HOMES,
    "test_archive",
    "test_durability",
    "test_rows",
    "test_wellbeing",
    "test_promise",
    "test_measures",
    "test_recipients",
    "test_phone_alerts",
    "test_agents",
    "test_phone",
    "test_recipes",
    "test_untidy",
    "test_generated_database",
    "test_demo",
    "test_phone_defaults",
    "test_delivery",
)


def group_of(item):
    """Tests that may share a process go to one worker, and keep their order."""
    uses_shared_home = not {"newest", "oldest", "any_home"}.isdisjoint(item.fixturenames)
    return SHARED_HOMES if uses_shared_home else item.path.stem


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    if not hasattr(config, "workerinput"):
        return (yield)
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group_of(item)))
    yield
    places = {group: place for place, group in enumerate(LONGEST_FIRST)}
    items.sort(key=lambda item: places.get(group_of(item), len(places)))
    return None


@pytest.fixture(scope="session")
def newest(tmp_path_factory):
    with sample_home(tmp_path_factory.mktemp("newest"), NEWEST) as home:
        yield from with_integration(home)


@pytest.fixture(scope="session")
def oldest(tmp_path_factory):
    with HomeAssistant(tmp_path_factory.mktemp("oldest"), OLDEST) as home:
        yield from with_integration(home)


@pytest.fixture(scope="module")
def push():
    with push_service() as server:
        yield server


@pytest.fixture(scope="module", params=[NEWEST, OLDEST], ids=["newest", "oldest"])
def process_with_phone(request, tmp_path_factory, push):
    """Each release in turn, with a Pixel. The test module's `CONFIG` adds to its configuration."""
    config = {"mobile_app": {}, "config": {}} | getattr(request.module, "CONFIG", {})
    with HomeAssistant(tmp_path_factory.mktemp("phone"), request.param, config=config) as home:
        app = {"push_url": f"http://127.0.0.1:{push.server_port}/", "push_token": "Pixel"}
        register(home, "Pixel", "Google", app)
        home.api.add_integration()
        yield home


@pytest.fixture
def home_with_phone(process_with_phone, push):
    push.script, push.pushes = [], []
    yield process_with_phone
    tidy(process_with_phone)


def with_integration(home):
    home.api.add_integration()
    yield home
    home.stop()
    assert home.log_problems() == []


@pytest.fixture
def home(newest):
    """The sample home on the newest release."""
    yield from checked_and_tidied(newest)


@pytest.fixture(params=["newest", "oldest"])
def any_home(request):
    """Each release in turn. Only the newest has the sample devices."""
    yield from checked_and_tidied(request.getfixturevalue(request.param))


def checked_and_tidied(home):
    known = home.log_problems()
    yield home
    tidy(home)
    assert home.log_problems()[len(known) :] == []


def tidy(home):
    tool = "manage_event_subscription"
    for subscription in home.api.call_tool(tool, action="list")["subscriptions"]:
        assert home.api.call_tool(tool, action="delete", id=subscription["id"])["success"]
    home.api.call_service("persistent_notification.dismiss_all")
