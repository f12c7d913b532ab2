"""A file system that a test can fill."""

from contextlib import contextmanager
import os
import subprocess

import pytest

MEBIBYTE = 1024 * 1024


def mount(*arguments):
    subprocess.run(["mount", *arguments], check=True)


@contextmanager
def small_disk(folder):
    """Put 1 MiB over a folder, for this process and its children only."""
    try:
        os.unshare(os.CLONE_NEWNS)
        mount("--make-rprivate", "/")
        mount("-t", "tmpfs", "-o", f"size={MEBIBYTE}", "tmpfs", folder)
    except AttributeError, OSError, subprocess.CalledProcessError:
        pytest.skip("This system gives no mount namespace")
    try:
        yield
    finally:
        subprocess.run(["umount", folder], check=True)


def fill(folder):
    """Leave no room, and return the file that takes it."""
    filler = folder / "filler"
    with pytest.raises(OSError, match="No space left"):
        filler.write_bytes(bytes(2 * MEBIBYTE))
    return filler
