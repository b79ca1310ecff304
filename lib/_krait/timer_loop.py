"""asyncio's event loop in a sandbox without the network: timers, tasks and queues need no descriptors."""

import _thread
import errno
import selectors
from asyncio import unix_events
from typing import NoReturn


def deny(action: str, grant: str) -> NoReturn:
    raise PermissionError(errno.EACCES, f"the sandbox denies {action} without the grant --allow-{grant}")


class TimerSelector(selectors.SelectSelector):
    """Waits only for time to pass, or for another thread to wake it."""

    def __init__(self) -> None:
        super().__init__()
        self._asleep = _thread.allocate_lock()

    def register(self, fileobj: object, events: int, data: object = None) -> NoReturn:
        deny("watching a descriptor", "net")

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        self._asleep.acquire(timeout=-1 if timeout is None else timeout)
        return []

    def wake(self) -> None:
        try:  # noqa: SIM105
            self._asleep.release()
        except RuntimeError:
            pass


class TimerEventLoop(unix_events._UnixSelectorEventLoop):
    def __init__(self, selector: object = None) -> None:
        timers = TimerSelector()
        self._write_to_self = timers.wake
        super().__init__(timers)

    def _make_self_pipe(self) -> None:
        pass

    def _close_self_pipe(self) -> None:
        pass

    def add_signal_handler(self, sig: int, callback: object, *args: object) -> NoReturn:
        deny("handling signals", "all")


def install() -> None:
    unix_events._UnixDefaultEventLoopPolicy._loop_factory = TimerEventLoop  # type: ignore[attr-defined]
