"""Words the tool's notes and refusals for someone who sees the form."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import override

from homeassistant.core import HomeAssistant
from homeassistant.helpers.translation import async_get_translations

from ..common.text import Reader
from ..const import DOMAIN, SUBENTRY_TYPE
from ..subscriptions.models import SETTABLE_FIELDS
from ..wording.amounts import exact_duration
from ..wording.names import NameReader
from .form_values import HOURS
from .goals import Goal

_STEPS = f"component.{DOMAIN}.config_subentries.{SUBENTRY_TYPE}.step."
_FORM_FIELDS = {"entity_filter": "entities"} | {name: start for name, (start, _) in HOURS.items()}
# By the argument's name, and by its key in the stored file.
_FIELDS = {
    spelling: _FORM_FIELDS.get(name, name)
    for name, field in SETTABLE_FIELDS.items()
    for spelling in (name, field.key)
}


@dataclass(frozen=True, kw_only=True)
class FormReader(NameReader):
    """Reads the form's labels in place of arguments."""

    translations: Mapping[str, str]

    @classmethod
    async def async_load(cls, hass: HomeAssistant) -> FormReader:
        """Read the form's labels in the home's language."""
        language = Reader.of(hass).language
        translations: dict[str, str] = {}
        for category in ("config_subentries", "selector"):
            translations |= await async_get_translations(hass, language, category, [DOMAIN])
        return cls(language, "form", hass=hass, translations=translations)

    @override
    def argument(self, name: str, value: str | None) -> str:
        if (field := _FIELDS.get(name)) is None:
            return super().argument(name, value)
        if value is None:
            return self.say("form.label", label=self._label(field))
        return self.say("form.setting", label=self._label(field), value=self._option(field, value))

    @override
    def event_type(self, name: str) -> str:
        label = self._option("event_type", name)
        return name if label == name else self.say("form.label", label=label)

    def goal(self, goal: Goal) -> str:
        """Return a goal's entry in the first menu."""
        return self.translations[f"{_STEPS}user.menu_options.{goal.key}"]

    def options(self, field: str) -> dict[str, str]:
        """Return the labels of a list's options, by value."""
        prefix = f"component.{DOMAIN}.selector.{field}.options."
        labels = self.translations.items()
        return {key.removeprefix(prefix): label for key, label in labels if key.startswith(prefix)}

    def _label(self, field: str) -> str:
        return next(
            label
            for key, label in self.translations.items()
            if key.startswith(f"{_STEPS}form.") and key.endswith(f".data.{field}")
        )

    def _option(self, field: str, value: str) -> str:
        if field.endswith("_seconds") and value.isdecimal():
            return self.render(exact_duration(int(value))) or value
        label = self.options(field).get(value, value)
        # After a colon, an option explains itself.
        return label.replace("\N{FULLWIDTH COLON}", ":").partition(":")[0]
