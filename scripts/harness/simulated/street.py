"""Run simulated homes side by side in one Home Assistant. Their database is kept in .cache/."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
import pickle
import shutil
from tempfile import mkdtemp
import time
from typing import Any, NamedTuple
import zlib

from .. import compiled, database, past
from ..database import DATABASE_FILE, mark_compiled, write_database
from ..environments import NEWEST, ROOT
from ..process import HomeAssistant
from .days import Calendar, street_of
from .faults import Fault
from .home import SimulatedHome

TRUTH_FILE = "truth.pickle"


class Planted(NamedTuple):
    """A fault, the entities that have it, and the others whose readings it changes."""

    fault: Fault
    entities: list[str]
    disturbed: list[str]


class Truth(NamedTuple):
    """What is known of a home without asking Home Assistant."""

    seed: int
    planted: list[Planted]
    # Each entity's last state and its attributes.
    states: dict[str, tuple[str, dict[str, Any]]]


@contextmanager
def street(
    folder: Path, seeds: Sequence[int], release: str = NEWEST
) -> Iterator[tuple[HomeAssistant, list[Truth]]]:
    """Run the homes of these seeds, which must be of one street, with the integration."""
    server = HomeAssistant(folder, release)
    cached = _cached(server, seeds)
    shutil.copyfile(cached / DATABASE_FILE, folder / DATABASE_FILE)
    mark_compiled(folder / DATABASE_FILE, time.time())
    truths = pickle.loads((cached / TRUTH_FILE).read_bytes())
    with server:
        server.api.add_integration(keep_years=0)
        for truth in truths:
            for entity_id, (state, attributes) in truth.states.items():
                server.api.set_state(entity_id, state, **attributes)
        yield server, truths
    if problems := server.log_problems():
        raise RuntimeError(problems)


def _cached(server: HomeAssistant, seeds: Sequence[int]) -> Path:
    here = Path(__file__).parent
    sources = [path for path in sorted(here.glob("*.py")) if path.stem != "score"]
    sources += [Path(module.__file__) for module in (compiled, database, past)]
    recipe = zlib.crc32(b"".join(source.read_bytes() for source in sources))
    name = f"simulated-{'_'.join(map(str, seeds))}-{server.release}"
    cached = ROOT / ".cache" / "bench" / f"{name}-{recipe:08x}"
    if cached.exists():
        return cached
    (calendar,) = {Calendar(street_of(seed)) for seed in seeds}
    homes = [SimulatedHome(seed) for seed in seeds]
    write_database(
        server,
        (series for home in homes for series in home.series),
        purged_before=calendar.purged_before,
        end=calendar.end,
        outages=[calendar.restart],
    )
    cached.parent.mkdir(exist_ok=True)
    partial = Path(mkdtemp(dir=cached.parent))
    shutil.move(server.folder / DATABASE_FILE, partial)
    (partial / TRUTH_FILE).write_bytes(pickle.dumps([_truth(home) for home in homes]))
    for outdated in cached.parent.glob(f"{name}-*"):
        shutil.rmtree(outdated)
    return partial.rename(cached)


def _truth(home: SimulatedHome) -> Truth:
    planted = [
        Planted(
            fault,
            [series.entity_id for series in home.showing(fault)],
            [series.entity_id for device in fault.disturbs for series in home.devices[device]],
        )
        for fault in home.faults.values()
    ]
    states = {item.entity_id: (str(item.points[-1].state), item.attributes) for item in home.series}
    return Truth(home.seed, planted, states)
