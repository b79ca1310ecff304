# Added by Krait, so that asyncio runs in a sandbox that has no network.
import _krait

if not _krait.is_granted("net"):  # type: ignore[attr-defined]
    from _krait.timer_loop import TimerEventLoop, install

    SelectorEventLoop = EventLoop = TimerEventLoop
    install()
