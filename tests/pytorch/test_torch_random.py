"""Random runs of reads and writes through views give eager's results, and leave the arguments as eager does."""

from random import Random

import lazix.torch
import pytest
import torch

# Each view of a 4 x 4 tensor is square, and each statement works on any two squares.
VIEWS = [
    "{}",
    "{}",
    "{}.T",
    "{}[1:, 1:]",
    "{}[:-1, 1:]",
    "{}[::2, 1::2]",
    "{}.T[:2, 2:]",
    "{}[None].transpose(0, 2)[..., 0]",
]
STATEMENTS = [
    "{a}[i] = {b}[0, 1] + 1",
    "{a}[:2, i] = {b}[:2, :2] * 2",
    "{a}[i, i] += {b}[0, :2].clone()",
    "{a}[0, :2] = {b}[:2, 1].clone()",
    "{a}[:2, :2].add_({b}[-2:, -2:].clone())",
    "{a}[:2].index_add_(1, i, {b}[:2, :2].clone())",
    "{a}[{a} > 9] = -1",
    "{a}.diagonal().fill_({b}[1, 0].clone())",
    "{a}.split(1)[1].mul_(2)",
    "{a}.unbind(1)[0].zero_()",
    "{a}.copy_({a}.flip(0))",
    "{new} = {x}.clone()",
    "{new} = {x} + {y}",
    "{new} = {x}[torch.cat([i, i + 2])]",
    "{new} = ({x} @ {y}) % 17",
    "{new} = {x}.T",
]


def source_of(seed):
    random, names, lines = Random(seed), ["x", "y"], []
    for number in range(random.randint(2, 7)):
        x, y, statement = random.choice(names), random.choice(names), random.choice(STATEMENTS)
        a, b = (random.choice(VIEWS).format(name) for name in (x, y))
        lines.append(statement.format(a=a, b=b, x=x, y=y, new=f"v{number}"))
        names += [f"v{number}"] * ("{new}" in statement)
    results = [random.choice(VIEWS).format(name) for name in names if random.random() < 0.6]
    return "def program(x, y, i):\n    " + "\n    ".join([*lines, f"return [{', '.join(results)}]"])


@pytest.mark.parametrize("seed", range(130))
def test_random_program(seed):
    scope, outcomes = {"torch": torch}, []
    exec(source_of(seed), scope)
    fast = torch.compile(scope["program"], backend=lazix.torch.backend, fullgraph=True, dynamic=seed % 8 == 0)
    for function in (fast, scope["program"]):
        x, y = torch.arange(16.0).view(4, 4).clone(), torch.arange(32.0).view(8, 4)[::2].T
        results = function(x, y, torch.tensor([1, 0]))
        seen = [result.clone() for result in (x, y, *results)]
        for number, result in enumerate(results):  # which shows what shares memory
            result += 100 * 2**number
        outcomes.append([*seen, x, y._base, *results])
    torch.testing.assert_close(*outcomes, msg=lambda text: f"{text}\n{source_of(seed)}")
