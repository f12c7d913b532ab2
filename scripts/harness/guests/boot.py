"""Start Home Assistant as `hass` does, but without the ways it reaches out to the network."""

import gc
import os
import socket
import sys
from threading import Thread
from unittest.mock import patch

import homeassistant  # noqa: F401 - sets up import aliases, so it goes first

# isort: split
from aiohttp.abc import ResolveResult
from aiohttp.resolver import ThreadedResolver

from homeassistant import bootstrap
from homeassistant.__main__ import main
from homeassistant.helpers import aiohttp_client


class LocalhostResolver(ThreadedResolver):
    """Stands in for core's resolver, which also listens for mDNS on every interface."""

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        if host != "localhost":
            raise OSError(f"{host} is not looked up: this Home Assistant stays offline")
        return await super().resolve(host, port, family)

    async def real_close(self) -> None:
        await self.close()


def end_with_the_harness() -> None:
    """Wait for the end of the input, which comes however the harness has ended."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


Thread(target=end_with_the_harness, daemon=True).start()
# It downloads its catalog at every start.
bootstrap.DEFAULT_INTEGRATIONS.discard("marketplace")
with patch.object(aiohttp_client, "_async_make_resolver", lambda _hass: LocalhostResolver()):
    status = main()
# Garbage still gets to warn of what it left undone. Taking the rest apart would cost a second.
gc.collect()
gc.freeze()
sys.exit(status)
