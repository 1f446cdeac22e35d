"""Importing this lets threadpoolctl, if it is installed, see and limit the CPU budget."""

from . import _core
from ._torch_threads import follow_torch_threads

# Shared by all controllers, of which threadpoolctl makes one for each look at the process.
_scope = _core.BudgetScope()
_limit: int | None = None


def set_limit(threads: int | None) -> None:
    """None lifts the limit."""
    global _limit
    if threads == _limit:
        return
    if threads is None:
        _scope.close()
    else:
        _scope.open(str(threads))
    _limit = threads


class _Reading(int):
    """The budget, as one controller read it under one limit.

    threadpoolctl ends a block by handing that controller its reading again. The budget may have changed in
    the meantime, so what must come back is the limit, and not the number.
    """

    controller_id: int
    limit: int | None


try:
    import threadpoolctl
except ImportError:
    threadpoolctl = None

if hasattr(threadpoolctl, "register"):

    class Controller(threadpoolctl.LibController):  # type: ignore[misc]
        user_api = "blas"
        internal_api = "eigentile"
        filename_prefixes = ("libeigentile",)

        def get_version(self) -> str:
            return _core.version

        def get_num_threads(self) -> int:
            follow_torch_threads()
            reading = _Reading(_core.cpu_budget())
            reading.controller_id, reading.limit = id(self), _limit
            return reading

        def set_num_threads(self, num_threads: int) -> None:
            if isinstance(num_threads, _Reading) and num_threads.controller_id == id(self):
                set_limit(num_threads.limit)
                return
            # A program may end a limit by setting the old number, which must then leave no trace.
            set_limit(None)
            if num_threads != _core.cpu_budget():
                set_limit(int(num_threads))

    threadpoolctl.register(Controller)
