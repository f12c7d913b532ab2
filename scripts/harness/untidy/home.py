"""Runs the untidy home as a real process."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
import json
from pathlib import Path
import shutil
import time
from typing import Any

from ..database import write_database
from ..past import Series
from ..probe import install_probe
from ..process import HomeAssistant, wait_for
from .things import ENERGY

GUEST = "untidy_devices"


@contextmanager
def untidy_home(
    folder: Path,
    language: str,
    plan: list[dict[str, Any]],
    past: Iterable[Series] = (),
    keep_years: int = 2,
    **config: Any,
) -> Iterator[HomeAssistant]:
    """Run a home with the entities of a plan, an Energy dashboard and the integration."""
    home = install_probe(
        HomeAssistant(folder, config={GUEST: {}, "energy": {}, "logbook": {}} | config)
    )
    settings = json.loads((folder / "configuration.yaml").read_text())
    settings["homeassistant"]["language"] = language
    (folder / "configuration.yaml").write_text(json.dumps(settings))
    shutil.copytree(
        Path(__file__).parents[1] / "guests" / GUEST, folder / "custom_components" / GUEST
    )
    (folder / f"{GUEST}.json").write_text(json.dumps(plan))
    if past:
        write_database(home, past, purged_before=0, end=time.time())
    with home:
        last = f"/api/states/{plan[-1]['entity_id']}"
        wait_for(lambda: home.api.request(last).ok, "the devices", 120)
        home.api.ws("energy/save_prefs", **ENERGY)
        home.api.add_integration(keep_years=keep_years)
        yield home
