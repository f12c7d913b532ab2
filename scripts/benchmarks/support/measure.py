"""Timing and memory measurements."""

from collections.abc import Callable
from dataclasses import dataclass
import os
from pathlib import Path
import re
from statistics import median
import sys
import time

from ...harness.client import DOMAIN
from ...harness.process import HomeAssistant

MEMORY_MEGABYTES = 64


@dataclass(frozen=True)
class Result:
    """One row of a suite's table. One without a target only informs."""

    work: str
    measured: str
    target: str = ""
    met: bool | None = None


def say(text: str) -> None:
    """Show progress, apart from the tables."""
    print(f"==> {text}", file=sys.stderr)


def median_seconds(repeats: int, *works: Callable[[], object]) -> list[float]:
    """Time each work. They take turns, so that a busy spell slows them all alike."""
    samples: list[list[float]] = [[] for _ in works]
    for _ in range(repeats):
        for work, seconds in zip(works, samples, strict=True):
            start = time.perf_counter()
            work()
            seconds.append(time.perf_counter() - start)
    return [median(seconds) for seconds in samples]


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def cpu_seconds(pid: int) -> float:
    """Return the processor time of all of a process's threads. Linux only."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class StorageWrites:
    """Adds up the files that the integration writes, which are a quarter of a second apart."""

    def __init__(self, home: HomeAssistant) -> None:
        names = ("pending", "watching", "inbox")
        self._files = [home.storage / f"{DOMAIN}.{name}" for name in names]
        self._seen: set[tuple[str, int, int]] = set()
        self.look()
        self._earlier = set(self._seen)

    def look(self) -> None:
        stats = ((path.name, path.stat()) for path in self._files if path.exists())
        self._seen |= {(name, stat.st_mtime_ns, stat.st_size) for name, stat in stats}

    def result(self, work: str, seconds: float) -> Result:
        """Scale what was written in some time to an hour."""
        sizes, an_hour = [size for _, _, size in self._seen - self._earlier], 3600 / seconds
        megabytes = sum(sizes) * an_hour / 1e6
        measured = f"{len(sizes) * an_hour:.0f} writes, {megabytes:.2f} MB"
        return Result(work, measured, "under 1 MB", megabytes < 1)


class PeakMemory:
    """How far a process's resident memory has risen since this was made. Linux only."""

    def __init__(self, pid: int) -> None:
        self._process = Path("/proc", str(pid))
        # Sets the kernel's high-water mark back to the present size.
        (self._process / "clear_refs").write_text("5")
        self.start_megabytes = self._megabytes("VmRSS")

    @property
    def growth_megabytes(self) -> float:
        return self._megabytes("VmHWM") - self.start_megabytes

    def _megabytes(self, field: str) -> float:
        status = (self._process / "status").read_text()
        return int(re.search(rf"{field}:\s+(\d+) kB", status)[1]) * 1024 / 1e6


def memory_result(work: str, growth_megabytes: float) -> Result:
    """Hold a growth of peak memory to the target for any question."""
    target = f"at most {MEMORY_MEGABYTES} MB"
    return Result(work, f"{growth_megabytes:.0f} MB", target, growth_megabytes <= MEMORY_MEGABYTES)
