"""The seam around what core does not promise to keep.

Each use of core's internals, an import too, stands in a small `with internals(feature):` block.
If a new release has renamed or reshaped it, that feature alone stops, and Repairs says which.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum, auto
import logging

from .errors import RefusedError

_LOGGER = logging.getLogger(__name__)


class Feature(StrEnum):
    """What can stop by itself."""

    HISTORY = auto()
    ENERGY = auto()
    CAUSES = auto()
    TRACES = auto()
    FAILED_RUNS = auto()
    PHONES = auto()
    TARGETS = auto()
    SIGN_IN = auto()


# Core's code stays the same for as long as the process runs, and so does this.
BROKEN: dict[Feature, str] = {}


class FeatureError(RefusedError):
    """A feature does not work with this release of Home Assistant."""

    def __init__(self, feature: Feature) -> None:
        super().__init__(
            f"This release of Home Assistant has changed what Claude MCP needs for "
            f"{feature.replace('_', ' ')}. Update the integration. The rest still works."
        )


@contextmanager
def internals(feature: Feature) -> Iterator[None]:
    """Raise FeatureError if what the block uses has changed. Works on any thread."""
    try:
        yield
    except (AttributeError, ImportError, KeyError, NameError, TypeError) as err:
        if feature not in BROKEN:
            BROKEN[feature] = f"{type(err).__name__}: {err}"
            _LOGGER.exception("Home Assistant has changed what the feature %s needs", feature)
        raise FeatureError(feature) from err


@contextmanager
def core_imports(feature: Feature) -> Iterator[None]:
    """Let a module load even if these imports fail. Using them in `internals` then fails."""
    with suppress(FeatureError), internals(feature):
        yield
