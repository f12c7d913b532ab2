"""Adding the integration, and its options."""

import pytest

from custom_components.ha_claude_mcp.const import DOMAIN, ENDPOINT_PATH
from custom_components.ha_claude_mcp.options import Options
from homeassistant.config_entries import ConfigEntryState
from homeassistant.data_entry_flow import InvalidData
from homeassistant.setup import async_setup_component

from .ui.configure import configure

pytestmark = pytest.mark.usefixtures("enable_custom_integrations")

DEFAULTS = Options(None, [], 30, False, 0)
CHOSEN = {
    "ai_task_entity": "ai_task.claude",
    "notify": ["notify.phone", "notify.kitchen"],
    "model_calls_per_hour": 5,
    "exposed_only": True,
    "keep_years": 0,
}


@pytest.fixture
async def targets(hass):
    hass.services.async_register("notify", "phone", lambda call: None)
    hass.services.async_register("notify", "send_message", lambda call: None)
    hass.states.async_set("notify.kitchen", "unknown", {"friendly_name": "Kitchen display"})


async def open_setup(hass):
    return await hass.config_entries.flow.async_init(DOMAIN, context={"source": "user"})


async def submit_options(hass, entry, answers):
    form = await configure(hass, entry, "options")
    result = await hass.config_entries.options.async_configure(form["flow_id"], answers)
    await hass.async_block_till_done()
    return result


def suggested(form):
    fields = form["data_schema"].schema
    return {str(key): key.description["suggested_value"] for key in fields if key.description}


@pytest.mark.parametrize("answers", [{}, {"ai_task_entity": "ai_task.claude"}])
async def test_one_submit_adds_it_and_a_writer_only_if_chosen(hass, answers):
    hass.states.async_set("ai_task.claude", "unknown")
    form = await open_setup(hass)
    assert list(form["data_schema"].schema) == ["ai_task_entity", "keep_years"]
    assert suggested(form) == {}

    done = await hass.config_entries.flow.async_configure(form["flow_id"], answers)

    assert done["result"].state is ConfigEntryState.LOADED
    assert done["result"].runtime_data.options.ai_task_entity == answers.get("ai_task_entity")
    assert done["description_placeholders"]["url"].endswith(ENDPOINT_PATH)


async def test_a_second_entry_is_refused(hass, entry):
    assert (await open_setup(hass))["reason"] == "single_instance_allowed"


async def test_options_can_be_submitted_empty(hass, entry):
    assert (await submit_options(hass, entry, {}))["type"] == "create_entry"
    assert entry.runtime_data.options == DEFAULTS


async def test_saved_options_take_effect_and_are_shown_again(hass, entry, targets):
    await submit_options(hass, entry, CHOSEN)

    assert entry.runtime_data.options == Options(**CHOSEN)
    assert suggested(await configure(hass, entry, "options")) == CHOSEN


@pytest.mark.parametrize("options", [CHOSEN])
async def test_fields_left_out_are_cleared_but_the_limits_stay(hass, entry):
    await submit_options(hass, entry, {})
    assert entry.runtime_data.options == Options(None, [], 5, True, 0)


async def test_notify_offers_services_and_entities(hass, entry, targets):
    form = await configure(hass, entry, "options")
    choices = form["data_schema"].schema["notify"].config["options"]
    assert {choice["value"]: choice["label"] for choice in choices} == {
        "notify.persistent_notification": "Home Assistant's sidebar",
        "notify.phone": "notify.phone",
        "notify.kitchen": "Kitchen display",
    }


@pytest.mark.parametrize("target", ["notify.fone", "notify.send_message", "light.hall"])
async def test_an_unknown_target_is_refused_and_can_be_mended(hass, entry, targets, target):
    answers = CHOSEN | {"notify": ["notify.phone", target]}
    form = await submit_options(hass, entry, answers)
    assert form["errors"] == {"notify": "unknown_target"}
    assert form["description_placeholders"]["unknown"] == target
    assert suggested(form) == answers
    assert entry.options == {"keep_years": 0}

    await hass.config_entries.options.async_configure(form["flow_id"], CHOSEN)
    await hass.async_block_till_done()
    assert entry.options == CHOSEN


async def test_half_a_message_an_hour_is_refused(hass, entry):
    form = await submit_options(hass, entry, {"model_calls_per_hour": 0.5})

    assert form["errors"] == {"model_calls_per_hour": "whole_number"}
    assert entry.options == {"keep_years": 0}


@pytest.mark.parametrize("options", [{"notify": ["notify.away"]}])
async def test_a_saved_target_that_is_away_blocks_nothing(hass, entry):
    await submit_options(hass, entry, {"notify": ["notify.away"], "exposed_only": True})
    assert entry.runtime_data.options == Options(None, ["notify.away"], 30, True, 0)


@pytest.mark.parametrize(
    "answers", [{"model_calls_per_hour": -1}, {"ai_task_entity": "conversation.claude"}]
)
async def test_bad_values_are_refused(hass, entry, answers):
    with pytest.raises(InvalidData):
        await submit_options(hass, entry, answers)


async def test_a_home_with_no_address_can_still_be_set_up(hass):
    assert await async_setup_component(hass, "http", {})
    hass.config.internal_url = hass.config.external_url = hass.config.api = None
    form = await open_setup(hass)
    assert form["description_placeholders"]["url"] == "http://YOUR-ADDRESS" + ENDPOINT_PATH
