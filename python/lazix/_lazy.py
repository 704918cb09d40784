"""`lazix.asarray`: arrays that compute when they are read.

An operation is kept as a step. Reading an array replays the steps that it depends on into a new graph, in their first
order. A step never changes, so a write makes a new step and points its storage at that. A view is kept as the way to
derive it from its storage, and so sees later writes."""

import itertools
import operator
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import _core
from ._builder import Builder, leaves, map_leaves
from ._operators import ARITHMETIC, StandIn
from ._place import Place, current_place

# An operand that depends on more steps than this is computed, which bounds the cost of each operation.
LONGEST_HISTORY = 128
WRITE_FIRST_ARGUMENT = frozenset(
    ["operator.setitem", "lazix.put", "np.put", "np.put_along_axis", "np.putmask", "np.place", "np.copyto"]
    + ["np.fill_diagonal", "ndarray.fill", "ndarray.put", "ndarray.sort", "ndarray.partition"]
    + [f"operator.i{name}" for name in ARITHMETIC]
)
NOWHERE = Place("", 0)
CLOCK = itertools.count()


@dataclass(eq=False)
class Step:
    """An array that is known (`name` is None, and `args` holds it), or a call whose arguments hold other steps."""

    name: str | None
    args: tuple[Any, ...]
    kwargs: dict[str, Any] = field(default_factory=dict)
    place: Place = NOWHERE
    item: int = 0  # which of the arrays that the call returns
    time: int = field(default_factory=CLOCK.__next__)
    target: "Step | None" = None  # for a write, the earlier state of the storage, of which this is the next

    def operands(self) -> list["Step"]:
        return [leaf for leaf in leaves((self.args, self.kwargs, self.target)) if type(leaf) is Step]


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
            self.handles[step] = self.handles[step.target] if step.target else self.results(handle)[step.item]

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
        self._view = view  # calls that derive this from its storage, with None for the array that each is of

    def _step(self) -> Step:
        step = self._storage.current()
        for view in self._view:
            step = Step(view.name, (step, *view.args[1:]), view.kwargs, view.place, view.item)
        return step

    def _apply(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(_written(name, args, kwargs), np.ndarray):  # which cannot wait
            return self._apply_unknown(operator.attrgetter(name.partition(".")[2])(np), *args, **kwargs)
        return _record(name, args, kwargs)

    def _apply_unknown(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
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


def _operand(value: Any) -> Any:
    if type(value) is LazyArray:
        return value._step()
    return Step(None, (_snapshot(value),)) if isinstance(value, np.ndarray) else value


def _run_time(value: Any) -> Any:
    """Makes a number a parameter, so that the code serves other numbers too."""
    if type(value) is slice:
        return slice(_run_time(value.start), _run_time(value.stop), value.step)
    if type(value) is tuple:
        return tuple(map(_run_time, value))
    return value if type(value) is bool or _core.signature(value) is None else Step(None, (value,))


def _written(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return args[0] if name in WRITE_FIRST_ARGUMENT or name.endswith(".at") else kwargs.get("out")


def _record(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Builds a call's graph, which gives its types and raises what they decide, but runs nothing."""
    target = _written(name, args, kwargs)
    call = Step(name, map_leaves(_operand, args), map_leaves(_operand, kwargs), current_place())
    if name.startswith("operator."):
        call.args = _run_time(call.args)
    call.time = next(CLOCK)
    replay = Replay(call.operands())
    handle = replay.call(name, call.args, call.kwargs, call.place)
    items = itertools.count()
    source = args[0] if args and type(args[0]) is LazyArray else None

    def stand_in(result: int, kind: int, *_: Any) -> Any:
        step = Step(name, call.args, call.kwargs, call.place, next(items))
        if kind == _core.LX_KIND_NUMBER:
            return replay.read(result)
        if source is not None and replay.graph.shares(result, replay.handles[call.args[0]]):
            step.args = (None, *call.args[1:])
            return LazyArray(source._storage, (*source._view, step))
        return LazyArray(Storage(step))

    result = replay.lift(handle, stand_in)
    if type(target) is not LazyArray or (result is not None and not _is_array(replay, handle)):
        return result
    call.target, target._storage.state = target._storage.state, call
    return None if result is None else target


def _is_array(replay: Replay, handle: int) -> bool:
    """False for `scalar += 1`, which makes a new scalar."""
    return replay.graph.inspect(handle)[0] == _core.LX_KIND_ARRAY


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
