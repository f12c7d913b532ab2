"""A home with the Energy integration."""

from ..energy.conftest import energy

__all__ = ["energy"]
