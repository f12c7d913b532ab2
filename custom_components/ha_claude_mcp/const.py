"""Names that outside programs and stored files rely on."""

from typing import Final

DOMAIN: Final = "ha_claude_mcp"
TITLE: Final = "Claude MCP"
ENDPOINT_PATH: Final = f"/api/{DOMAIN}"
EVENT_NOTIFICATION: Final = f"{DOMAIN}_notification"

CONF_AI_TASK_ENTITY: Final = "ai_task_entity"
CONF_NOTIFY: Final = "notify"
CONF_MODEL_CALLS_PER_HOUR: Final = "model_calls_per_hour"
CONF_EXPOSED_ONLY: Final = "exposed_only"
CONF_KEEP_YEARS: Final = "keep_years"

DEFAULT_MODEL_CALLS_PER_HOUR: Final = 30
PROPOSED_KEEP_YEARS: Final = 2
MAX_KEEP_YEARS: Final = 10
SUBENTRY_TYPE: Final = "subscription"
