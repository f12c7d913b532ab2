"""Trends and relations tell nothing of an entity that the caller may not read."""

import pytest

from ..past import NOW
from ..test_permissions import OPEN, SECRET, limited, options  # noqa: F401

pytestmark = pytest.mark.freeze_time(NOW)


async def test_against_cannot_probe_a_hidden_entity(limited):  # noqa: F811
    for hidden, absent in ((SECRET, "sensor.safe_vaulx"), ("utility:vault", "utility:vaulx")):
        reply = await limited.history(OPEN, against=hidden)
        assert reply["success"] is False
        assert str(reply).replace(hidden, absent) == str(
            await limited.history(OPEN, against=absent)
        )
    assert (await limited.history(OPEN, against=OPEN))["success"]
    assert "vault" not in str(await limited.history("*", view="trend")).lower()
    assert (await limited.history(SECRET, view="trend"))["success"] is False
