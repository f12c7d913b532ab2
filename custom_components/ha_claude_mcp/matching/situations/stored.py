"""What the checkpoint keeps of one subscription's situations."""

from dataclasses import replace

from ...common.storage import StoredData
from ...home.cause import Cause
from ...home.redact import scrub
from ...subscriptions.models import Subscription
from ..stored import fingerprint
from .decider import Episode, Phase, SituationDecider


def memory_key(subscription: Subscription) -> str:
    """Return what must stay the same for situations to carry on. A rename changes none of it."""
    return fingerprint(replace(subscription, entity_filter=(), only_if=()))


def decider_as_stored(decider: SituationDecider) -> StoredData:
    """Return what has begun, what has been told, and what is armed."""
    episodes = {key: _as_row(episode) for key, episode in decider.episodes.items()}
    return {"episodes": episodes, "armed": list(decider.armed)}


def restore_decider(decider: SituationDecider, stored: StoredData) -> None:
    """Read the stored form into a decider."""
    episodes = {str(key): _from_row(*row) for key, row in stored["episodes"].items()}
    decider.restore(episodes, set(map(str, stored["armed"])))


def _as_row(episode: Episode) -> tuple[object, ...]:
    # Short rows, since a large home can have thousands.
    row = (episode.phase.value, episode.began)
    if episode.phase is not Phase.WAITING:
        return row
    cause = episode.cause.as_stored() if episode.cause else None
    return (*row, episode.old and scrub(episode.old), episode.began_unseen, cause)


def _from_row(
    phase: str,
    began: float,
    old: str | None = None,
    began_unseen: bool = False,
    cause: StoredData | None = None,
) -> Episode:
    return Episode(Phase(phase), float(began), old, began_unseen, Cause.from_stored(cause))
