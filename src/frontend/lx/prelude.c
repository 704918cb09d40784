/* Python's built-in functions and methods, beyond those in the vocabulary. Most are written in the language itself. */
#include "frontend/lx/evaluator.h"

/* OWNER__NAME is a method of a type, or a member of a module. */
static const char prelude_text[] =
    "Ellipsis = ...\n"
    "__name__ = ''\n"
    "def tuple(items=()): return (*items,)\n"
    "def list(items=()): return [*items]\n"
    "def dict(pairs=(), **named): return {key: value for key, value in (*pairs, *named.items())}\n"
    "def reversed(items): return [*items][::-1]\n"
    "def zip(*sequences, strict=False):\n"
    "    lists = [[*sequence] for sequence in sequences]\n"
    "    lengths = [len(items) for items in lists] or [0]\n"
    "    if strict and min(lengths) != max(lengths): raise ValueError('zip() got sequences of unequal length')\n"
    "    return [(*[items[i] for items in lists],) for i in range(min(lengths))]\n"
    "def enumerate(items, start=0):\n"
    "    items = [*items]\n"
    "    return [(start + i, items[i]) for i in range(len(items))]\n"
    "def map(function, *sequences): return [function(*items) for items in zip(*sequences)]\n"
    "def sum(items, start=0):\n"
    "    for item in items: start = start + item\n"
    "    return start\n"
    "def all(items):\n"
    "    result = True\n"
    "    for item in items: result = result & bool(item)\n"
    "    return result\n"
    "def any(items): return not all(not item for item in items)\n"
    "def sorted(items, key=None, reverse=False):\n"
    "    done = []\n"
    "    for item in items:\n"
    "        mark, at = key(item) if key else item, len(done)\n"
    "        while at and (done[at - 1][0] < mark if reverse else mark < done[at - 1][0]): at -= 1\n"
    "        done.insert(at, (mark, item))\n"
    "    return [item for _, item in done]\n"
    "def divmod(a, b): return a // b, a % b\n"
    "def pow(base, exp): return base ** exp\n"
    "def round(number): return int(np.rint(number))\n"
    "def index(self, item):\n"
    "    for i in range(len(self)):\n"
    "        if self[i] == item: return i\n"
    "    raise ValueError('the item is not in the sequence')\n"
    "list__index = tuple__index = index\n"
    "list__count = tuple__count = lambda self, item: sum(other == item for other in self)\n"
    "del index\n"
    "list__copy = list\n"
    "def list__append(self, item): self += [item]\n"
    "def list__extend(self, items): self += [*items]\n"
    "def list__insert(self, at, item): self[at:at] = [item]\n"
    "def list__reverse(self): self[:] = self[::-1]\n"
    "def list__remove(self, item): del self[self.index(item)]\n"
    "def list__pop(self, at=-1):\n"
    "    item = self[at]\n"
    "    del self[at]\n"
    "    return item\n"
    "dict__keys = list\n"
    "def dict__values(self): return [self[key] for key in self]\n"
    "def dict__items(self): return [(key, self[key]) for key in self]\n"
    "def dict__get(self, key, default=None): return self[key] if key in self else default\n"
    "def math__floor(x): return int(x // 1)\n"
    "def math__ceil(x): return int(-(-x // 1))\n"
    "def math__sqrt(x):\n"
    "    assert not x < 0, 'math domain error'\n"
    "    return float(np.sqrt(float(x)))\n"
    "def math__log(x):\n"
    "    assert not x <= 0, 'math domain error'\n"
    "    return float(np.log(float(x)))\n"
    "def math__exp(x): return float(np.exp(float(x)))\n"
    "def math__sin(x): return float(np.sin(float(x)))\n"
    "def math__cos(x): return float(np.cos(float(x)))\n"
    "def math__prod(items, start=1):\n"
    "    for item in items: start = start * item\n"
    "    return start\n";

/* Spreads the arguments of range() or slice() over a start, a stop and a step. */
static void spread_bounds(struct evaluator *evaluator, struct objects arguments, struct object *bounds[3]) {
    if (arguments.count < 1 || arguments.count > 3)
        EVALUATOR_FAIL(evaluator, LX_TYPE_ERROR, "this takes 1 to 3 arguments, not %d", arguments.count);
    for (int i = 0; i < arguments.count; i++)
        bounds[i + (arguments.count == 1)] = arguments.items[i];
}

static struct object *make_range(struct evaluator *evaluator, struct objects arguments) {
    struct object *bounds[] = {object_integer(evaluator, 0), NULL, object_integer(evaluator, 1)};
    spread_bounds(evaluator, arguments, bounds);
    __int128 start = object_index(evaluator, bounds[0]), stop = object_index(evaluator, bounds[1]);
    __int128 step = object_index(evaluator, bounds[2]);
    if (step == 0)
        EVALUATOR_FAIL(evaluator, LX_VALUE_ERROR, "the step of range() cannot be zero");
    if ((stop - start) / step > 0)
        evaluator_spend(evaluator, (stop - start) / step);
    struct object *range = object_create(evaluator, (struct object){.kind = OBJECT_LIST});
    for (__int128 i = start; step > 0 ? i < stop : i > stop; i += step)
        PUSH(evaluator->arena, range->items, object_integer(evaluator, i));
    return range;
}

static struct object *make_slice(struct evaluator *evaluator, struct objects arguments) {
    struct object *none = evaluator_expression(evaluator, NULL), *bounds[] = {none, none, none};
    spread_bounds(evaluator, arguments, bounds);
    struct object *slice = object_create(evaluator, (struct object){.kind = OBJECT_SLICE});
    object_append(evaluator, slice, (struct objects){COUNT(bounds), bounds});
    return slice;
}

const struct syntax *prelude_parse(struct arena *arena) {
    return syntax_parse(arena, source_create(arena, prelude_text, sizeof prelude_text - 1, "prelude"));
}

void prelude_install(struct evaluator *evaluator, const struct syntax *prelude) {
    struct scope *scope = evaluator->scope = evaluator->prelude = scope_create(evaluator, NULL);
    scope->of_prelude = true;
    *scope_slot(scope, "range") = object_create(evaluator, (struct object){OBJECT_NATIVE, .native = make_range});
    *scope_slot(scope, "slice") = object_create(evaluator, (struct object){OBJECT_NATIVE, .native = make_slice});
    evaluator_statement(evaluator, prelude);
}
