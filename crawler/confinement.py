"""The worker's side of the sandbox. It imports little, so that a worker starts quickly."""

import gc
import resource
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from types import ModuleType
from typing import TypeVar, TypeVarTuple

PARSE_SECONDS = 20
PARSE_MEGABYTES = 560

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


def confined(function: Callable[[*Arguments], Result], arguments: tuple[*Arguments]) -> Result:
    _confine()
    # Ends a runaway parse even when the parent, which would have ended it, was killed.
    signal.alarm(2 * PARSE_SECONDS)
    try:
        return function(*arguments)
    finally:
        signal.alarm(0)


@cache
def _confine() -> None:
    # anyio leaves none where the parent's has no file, and wordfreq's import needs one.
    sys.modules.setdefault("__main__", ModuleType("__main__"))
    gc.freeze()
    gc.set_threshold(5000)
    # Ctrl-C reaches the whole process group, and the parent needs its workers while it drains.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with suppress(ValueError):  # macOS refuses this limit
        resource.setrlimit(resource.RLIMIT_DATA, (PARSE_MEGABYTES << 20,) * 2)
