"""Runs trio in a thread of its own, so that the caller's event loop and signals stay its own."""

import threading
from collections.abc import Awaitable, Callable
from concurrent import futures
from typing import TypeVar

import trio

from crawler.nursery import plain_nursery

Result = TypeVar("Result")
POLL_SECONDS = 0.05  # too short a delay for a person to notice


def run_in_background(
    work: Callable[[], Awaitable[Result]],
    drain: Callable[[], None] | None = None,
    stop: threading.Event | None = None,
    meanwhile: Callable[[], None] = lambda: None,
) -> Result:
    """Waits for `work`, and calls `meanwhile` in the caller's thread until it is done.

    Once `stop` is set, `drain` tells the work to end. So it does if the caller is interrupted or
    `meanwhile` fails, and that error is raised when the work has ended. With no `drain`, the work
    is cancelled.
    """
    abandoned = threading.Event()
    outcome: futures.Future[Result] = futures.Future()

    def is_asked_to_end() -> bool:
        return abandoned.is_set() or bool(stop and stop.is_set())

    def wait_until_asked() -> None:
        while not is_asked_to_end():
            abandoned.wait(POLL_SECONDS)

    async def end_when_asked(end: Callable[[], None]) -> None:
        if not is_asked_to_end():
            # In a thread: at the usual rate, waking trio so often costs as much as the requests.
            await trio.to_thread.run_sync(wait_until_asked, abandon_on_cancel=True)
        end()

    async def supervised() -> Result:
        async with plain_nursery() as nursery:
            nursery.start_soon(end_when_asked, drain or nursery.cancel_scope.cancel)
            result = await work()
            nursery.cancel_scope.cancel()
            return result
        raise futures.CancelledError

    def run() -> None:
        try:
            outcome.set_result(trio.run(supervised))
        except BaseException as error:
            outcome.set_exception(error)

    # A daemon, so that a program can end on a second interrupt. Nothing committed is lost.
    thread = threading.Thread(target=run, name="crawler", daemon=True)
    try:
        thread.start()
        while not futures.wait([outcome], POLL_SECONDS).done:
            meanwhile()
    finally:
        abandoned.set()
        if thread.ident:
            thread.join()
    return outcome.result()
