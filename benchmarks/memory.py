"""A process's peak memory. The peers' environments import this too, so it needs no package."""

from pathlib import Path


def peak_megabytes() -> float:
    """Needs Linux. `getrusage` would not do, since a process inherits its parent's peak."""
    kilobytes = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    return int(kilobytes) / 1024
