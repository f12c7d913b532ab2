"""Run benchmark suites and print a table for each. Exits non-zero if a target is missed."""

import argparse
from importlib import import_module
import os
from pathlib import Path
import pkgutil
import platform
import sys
from tempfile import TemporaryDirectory

from . import benchmarks
from .benchmarks.support.measure import Result
from .harness.environments import NEWEST
from .harness.process import interrupt_on_termination

SUITES = [item.name for item in pkgutil.iter_modules(benchmarks.__path__) if not item.ispkg]
VERDICTS = {True: "met", False: "MISSED", None: ""}


def run_suite(name: str) -> list[Result]:
    """Run one suite in a folder of its own, and print its table."""
    suite = import_module(f"{benchmarks.__name__}.{name}")
    print(f"\n## {name}\n\n{suite.__doc__}\n")
    with TemporaryDirectory(prefix=f"bench-{name}-") as folder:
        results = list(suite.run(Path(folder)))
    print("| Work | Measured | Target | |\n|---|---|---|---|")
    for result in results:
        print(f"| {result.work} | {result.measured} | {result.target} | {VERDICTS[result.met]} |")
    return results


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("suite", nargs="*", choices=SUITES, help="default: all")
    names = parser.parse_args().suite or SUITES
    interrupt_on_termination()
    print(
        f"Home Assistant {NEWEST}, Python {platform.python_version()}, "
        f"{os.process_cpu_count()} {platform.machine()} cores, load {os.getloadavg()[0]:.1f}"
    )
    results = [result for name in names for result in run_suite(name)]
    return any(result.met is False for result in results)


if __name__ == "__main__":
    sys.exit(main())
