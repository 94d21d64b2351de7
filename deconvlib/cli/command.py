"""Run one job, and turn whatever ends it into a line on standard error and an exit status."""

import atexit
import gc
import importlib
import signal
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from deconvlib.cli.arguments import parser
from deconvlib.cli.streams import say, standard_output

# Status 1 is kept for a claim that fails, though Python gives it to any exception.
_BAD_INPUT = 2
_OUR_FAULT = 70  # EX_SOFTWARE of sysexits.h
_INTERRUPTED = 130  # a shell gives 128 plus the signal's number
_READER_LEFT = 141

_STOPS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # no system has all four


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return 0, or 1 if a claim failed, or 2 for bad input."""
    if argv is None:  # the process is ours, and would spend a quarter of a short job seeking cycles
        gc.set_threshold(500_000)  # more than the imports allocate
        atexit.register(gc.freeze)
    try:
        with _interruptible():
            with standard_output():  # for --help
                arguments = parser().parse_args(argv)
            return importlib.import_module(f"deconvlib.cli.{arguments.job}").run(arguments)
    except KeyboardInterrupt:
        say("interrupted")
        return _INTERRUPTED
    except BrokenPipeError:  # the reader, such as head, has had enough
        return _READER_LEFT
    except (ValueError, OSError, MemoryError) as error:
        say(f"error: {str(error) or 'out of memory'}")
        return _BAD_INPUT
    except Exception:
        traceback.print_exc()
        return _OUR_FAULT


@contextmanager
def _interruptible() -> Iterator[None]:
    """Make each signal to stop a KeyboardInterrupt, so that scratch files are removed."""
    received = []

    def interrupt(number: int, frame: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    # Only the main thread may set handlers, and a signal that the caller ignores stays ignored.
    is_main = threading.current_thread() is threading.main_thread()
    wanted = [number for number in signal.Signals if is_main and number.name in _STOPS]
    numbers = [number for number in wanted if signal.getsignal(number) != signal.SIG_IGN]
    previous = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        yield
    except Exception:
        if received:  # compiled code turns an interrupt into another error, such as ImportError
            raise KeyboardInterrupt from None
        raise
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
