"""`lazix.asarray`: arrays that compute when they are read.

An operation is kept as a step. Reading an array replays the steps that it depends on into a new graph, in their first
order. A step never changes, so a write makes a new step and points its storage at that. A view is kept as the way to
derive it from its storage, and so sees later writes."""

import itertools
import operator
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from . import _core
from ._builder import Builder, leaves, map_leaves, refusal
from ._operators import StandIn
from ._place import Place, current_place
from ._vocabulary import describe

# An operand that depends on more steps than this is computed, which bounds the cost of each operation.
LONGEST_HISTORY = 128
# These are about an array's memory, or write to it whatever its flags say, so a copy cannot stand for it.
NEED_MEMORY = frozenset(["at", "base", "ctypes", "data", "may_share_memory", "resize", "setflags", "shares_memory"])
NOWHERE = Place("", 0)
CLOCK = itertools.count()


@dataclass(eq=False)
class Step:
    """An array that is known (`name` is None, and `args` holds it), or a call whose arguments hold other steps."""

    name: str | None
    args: tuple[Any, ...]
    kwargs: dict[str, Any] = field(default_factory=dict)
    place: Place = NOWHERE
    item: int | None = None  # which of the arrays that the call returns, if it may be several
    time: int = field(default_factory=CLOCK.__next__)
    after: "Step | None" = None  # a call that writes to this step's operand, and so must come first

    def operands(self) -> list["Step"]:
        return [leaf for leaf in leaves((self.args, self.kwargs, self.after)) if type(leaf) is Step]

    def replacing(self, operands: dict["Step", "Step"]) -> "Step":
        """The same call, made now."""
        args, kwargs = map_leaves(
            lambda leaf: operands.get(leaf, leaf) if type(leaf) is Step else leaf, (self.args, self.kwargs)
        )
        return Step(self.name, args, kwargs, self.place, self.item)


VIEWED = Step(None, ())


def history(steps: list[Step]) -> list[Step]:
    found, waiting = set(steps), list(steps)
    while waiting:
        new = set(waiting.pop().operands()) - found
        found |= new
        waiting += new
    return sorted(found, key=lambda step: step.time)


class Replay(Builder):
    """The graph of some steps."""

    def __init__(self, steps: list[Step]) -> None:
        super().__init__("lazy")
        self.handles: dict[Step, int] = {}
        self._parameters = itertools.count()
        for step in history(steps):
            if step.name is None:
                self.handles[step] = self._parameter(step.args[0])
                continue
            handle = self.call(step.name, step.args, step.kwargs, step.place)
            self.handles[step] = handle if step.item is None else self.results(handle)[step.item]

    def _parameter(self, example: object) -> int:
        return self.graph.parameter(f"input_{next(self._parameters)}", example)

    def results(self, handle: int) -> list[int]:
        found: list[int] = []
        self.lift(handle, lambda item, *_: found.append(item))
        return found

    def lower_leaf(self, value: Any) -> int:
        return self.handles[value] if type(value) is Step else super().lower_leaf(value)

    def read(self, handle: int) -> Any:
        """A number, from sizes alone if they decide it."""
        try:
            return self.graph.concrete(handle)
        except _core.UnsupportedError:
            return self.graph.evaluate(handle)


def compute(step: Step) -> Any:
    """The value of a step, in memory that no step holds."""
    replay = Replay([step])
    value = replay.graph.evaluate(replay.handles[step])
    return value.copy(order="K") if isinstance(getattr(value, "base", None), np.ndarray) else value


@dataclass(eq=False)
class Storage:
    """The memory that an array and its views would share."""

    state: Step
    was_read: bool = False

    def current(self) -> Step:
        """The state, computed now if reading it again and again would repeat work."""
        if self.state.name and (self.was_read or len(history([self.state])) > LONGEST_HISTORY):
            self.state = Step(None, (compute(self.state),))
        self.was_read = False
        return self.state


class LazyArray(StandIn):
    """What `asarray` returns. NumPy's functions, methods and operators on it give other lazy arrays."""

    __slots__ = ("_storage", "_view")
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, storage: Storage, view: tuple[Step, ...] = ()) -> None:
        self._storage = storage
        self._view = view  # calls that derive this from its storage, with VIEWED for the array that each is of

    def _step(self) -> Step:
        step = self._storage.current()
        for view in self._view:
            step = view.replacing({VIEWED: step})
        return step

    def _apply(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        return Recording(name, args, kwargs).result()

    def _apply_unknown(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if (name := describe(function)).rpartition(".")[2] in NEED_MEMORY:
            raise refusal(f"{name} needs an array's memory, and a lazy one has none", "Use it on the array's .numpy()")

        def read(value: Any) -> Any:
            return np.broadcast_to(array := value.numpy(), array.shape) if type(value) is LazyArray else value

        return function(*map_leaves(read, args), **map_leaves(read, kwargs))

    def numpy(self) -> Any:
        """Computes the array, and returns it in new memory."""
        value = compute(self._step())
        self._storage.was_read = not self._view
        return value

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        if copy is False:
            raise ValueError("a lazy array cannot be read without making a new array")
        return np.asarray(self.numpy(), dtype)

    def __len__(self) -> int:
        return operator.index(self._apply("len", self))

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def item(self, *index: int) -> Any:
        return self.numpy().item(*index)

    def __bool__(self) -> bool:
        return bool(self.numpy())

    def __index__(self) -> int:
        return operator.index(self.numpy())

    def __int__(self) -> int:
        return int(self.numpy())

    def __float__(self) -> float:
        return float(self.numpy())

    def __complex__(self) -> complex:
        return complex(self.numpy())

    def __format__(self, specification: str) -> str:
        return format(self.numpy(), specification)

    def __str__(self) -> str:
        return str(self.numpy())

    def __repr__(self) -> str:
        return f"lazix.asarray({self.numpy()!r})"

    def __reduce__(self) -> Any:
        return asarray, (self.numpy(),)


def _run_time(value: Any) -> Any:
    """Makes a number a parameter, so that the code serves other numbers too."""
    if type(value) is slice:
        return slice(_run_time(value.start), _run_time(value.stop), value.step)
    if type(value) is tuple:
        return tuple(map(_run_time, value))
    return value if type(value) is bool or _core.signature(value) is None else Step(None, (value,))


class Recording:
    """One call. Building its graph gives its types, views and writes, and their errors, but runs nothing."""

    def __init__(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self._arrays: dict[Step, Any] = {}  # for an operand, the lazy or NumPy array that it stands for
        args, kwargs = map_leaves(self._operand, (args, kwargs))
        self._call = Step(name, _run_time(args) if name.startswith("operator.") else args, kwargs, current_place())
        self._replay = Replay(self._call.operands())
        self._items = itertools.count()

    def _operand(self, value: Any) -> Any:
        if type(value) is not LazyArray and not isinstance(value, np.ndarray):
            return value
        step = value._step() if type(value) is LazyArray else Step(None, (_snapshot(value),))
        self._arrays[step] = value
        return step

    def result(self) -> Any:
        replay, call = self._replay, self._call
        before = {step: replay.graph.assignments(replay.handles[step]) for step in self._arrays}
        handle = replay.call(str(call.name), call.args, call.kwargs, call.place)
        written = [step for step in before if replay.graph.assignments(replay.handles[step]) != before[step]]
        for step in written:
            self._update(step)
        if handle in (targets := {replay.handles[step]: self._arrays[step] for step in written}):
            return targets[handle]
        return replay.lift(handle, self._stand_in)

    def _update(self, operand: Step) -> None:
        array = self._arrays[operand]
        if type(array) is LazyArray:
            array._storage.state = Step("np.asarray", (array._storage.state,), after=self._call)
        else:  # a NumPy array cannot wait
            array[...] = compute(Step("np.asarray", (operand,), after=self._call))

    def _stand_in(self, handle: int, kind: int, *_: Any) -> Any:
        replay, item = self._replay, next(self._items)
        if kind == _core.LX_KIND_NUMBER:
            return replay.read(handle)
        step = replace(self._call, item=item)
        lazy = [operand for operand, array in self._arrays.items() if type(array) is LazyArray]
        sharing = [operand for operand in lazy if replay.graph.shares(handle, replay.handles[operand])]
        for operand in sharing:
            # The view is taken anew at each use, but its bounds stay what they are now.
            view = step.replacing(
                {other: Step("ndarray.copy", (other,)) for other in self._arrays if other is not operand}
            )
            if len(sharing) == 1 or _is_view_of(view, operand):
                array = self._arrays[operand]
                return LazyArray(array._storage, (*array._view, view.replacing({operand: VIEWED})))
        return LazyArray(Storage(step))


def _is_view_of(view: Step, source: Step) -> bool:
    replay = Replay([view])
    return replay.graph.shares(replay.handles[view], replay.handles[source])


def _snapshot(value: Any) -> np.ndarray[Any, Any]:
    array = np.asarray(value)
    return array.astype(array.dtype.newbyteorder("="), order="K")


def asarray(value: Any, dtype: Any = None, *, copy: bool = True) -> LazyArray:
    """A lazy array with the present contents of `value`.

    It holds a copy, so later changes to `value` do not reach it. With `copy=False` it reads `value` in place, which
    must then stay unchanged until the results have been read. Writes to the lazy array never reach `value`."""
    if type(value) is LazyArray:
        return value if dtype is None else value.astype(dtype, copy=False)
    if type(value).__module__.partition(".")[0] == "torch" or isinstance(value, np.ma.MaskedArray | np.matrix):
        raise _core.UnsupportedError(f"a {type(value).__name__} has rules of its own. Pass np.asarray() of it.")
    array = np.asarray(value, dtype)
    array = _snapshot(array) if copy else array
    if _core.signature(array) is None:
        raise _core.UnsupportedError(f"lazix has no type for a rank-{array.ndim} array of {array.dtype}")
    return LazyArray(Storage(Step(None, (array,))))


vars(asarray)["_lazix_word"] = "np.array"
