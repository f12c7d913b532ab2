"""An administrator at the subscription form, over real HTTP."""

from pathlib import Path

from .forms import FLOWS, answer_to, goal_for, opening

FIVE_MINUTES = {"hours": 0, "minutes": 5, "seconds": 0}


def stored_file(hass):
    return Path(hass.config.path(".storage", "ha_claude_mcp.subscriptions"))


class Person:
    def __init__(self, watch):
        self.watch = watch

    async def post(self, path, body):
        response = await self.watch.mcp.http.post(path, json=body)
        assert response.status == 200, await response.text()
        return await response.json()

    async def open_menu(self, subscription_id=None):
        """Open a row's status, or else the goals of a new subscription."""
        await self.watch.settle()
        return await self.post(FLOWS, opening(self.watch.entry.entry_id, subscription_id))

    async def open(self, subscription_id=None, goal="happens"):
        menu = await self.open_menu(subscription_id)
        is_open = menu["type"] == "menu"
        return await self.choose(menu, "edit" if subscription_id else goal) if is_open else menu

    async def submit(self, form, **typed):
        return await self.post(f"{FLOWS}/{form['flow_id']}", answer_to(form, **typed))

    async def choose(self, review, option):
        assert review["type"] == "menu", review.get("description_placeholders")
        return await self.post(f"{FLOWS}/{review['flow_id']}", {"next_step_id": option})

    async def review(self, subscription_id=None, goal=None, **typed):
        return await self.submit(await self.open(subscription_id, goal or goal_for(typed)), **typed)

    async def save(self, subscription_id=None, **typed):
        """Go through the whole flow, and return why it ended."""
        outcome = await self.choose(await self.review(subscription_id, **typed), "save")
        await self.watch.settle()
        return outcome["reason"]

    @property
    def records(self):
        return [item.record for item in self.watch.entry.runtime_data.manager.subscriptions]
