"""NumPy and SciPy each bring a BLAS. On many small products, their threads only fight."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from threading import Lock

from threadpoolctl import ThreadpoolController

# The limit is the whole process's. So the first fit to start sets it, and the last to end lifts it.
_lock, _limit, _fits = Lock(), ExitStack(), set[object]()


@contextmanager
def on_one_thread() -> Iterator[None]:
    fit = object()
    with _lock:
        if not _fits:
            _limit.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
        _fits.add(fit)
    try:
        yield
    finally:
        with _lock:
            _fits.remove(fit)
            if not _fits:
                _limit.close()


@cache
def _thread_pools() -> ThreadpoolController:
    import_module("scipy.linalg")
    return ThreadpoolController()
