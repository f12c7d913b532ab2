"""Phones, as a router sees them or as they report themselves."""

from typing import Any

from homeassistant.components.device_tracker import BaseScannerEntity, SourceType, TrackerEntity

from .entity import SampleEntity


class SampleTracker(SampleEntity, BaseScannerEntity):
    _attr_source_type = SourceType.ROUTER

    @classmethod
    def of(cls, entity_id: str, config: dict[str, Any]) -> SampleEntity:
        kind = SampleApp if config["attributes"]["source_type"] == SourceType.GPS else cls
        return kind(entity_id, config)

    @property
    def is_connected(self) -> bool:
        return self.value == "home"


class SampleApp(SampleEntity, TrackerEntity):
    @property
    def in_zones(self) -> list[str]:
        return [] if self.value == "not_home" else [f"zone.{self.value.lower()}"]


async_setup_entry = SampleTracker.async_setup_entry
