"""Calls on a GPU that never wait or allocate: `jit(f, errors="deferred")`."""

from typing import Any

from . import _core
from ._compiled import Compiled
from ._device import as_workspace


class Deferred:
    """A compiled function that works in its caller's workspace, and leaves any error there for `lazix.collect`."""

    def __init__(self, compiled: Compiled) -> None:
        self._compiled = compiled

    def _run(self, workspace: _core.DeviceBuffer | None, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        for plan in self._compiled._plans:
            if (outcome := plan.defer(workspace, args, kwargs)) is not NotImplemented:
                return outcome
        return self._compiled._add_plan(args, kwargs).defer(workspace, args, kwargs)

    def workspace_bytes(self, /, *args: Any, **kwargs: Any) -> int:
        """How large a workspace this call needs. It compiles and loads the code, and runs nothing."""
        return int(self._run(None, args, kwargs))

    def __call__(self, /, *args: Any, workspace: Any, **kwargs: Any) -> Any:
        """Queues the call. New results lie in the workspace, so the next call that uses it overwrites them."""
        return self._run(as_workspace(workspace), args, kwargs)


def collect(workspace: Any, results: int = 0) -> list[int]:
    """Waits for the calls that used a workspace, and raises the first error since the last time.

    Returns the true lengths of the last call's first `results` results."""
    return as_workspace(workspace)._collect(results)
