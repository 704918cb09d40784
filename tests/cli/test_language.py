"""A .lx file means what Python says it does, in whatever way it was saved."""

import resource
import runpy
from pathlib import Path

import numpy as np
import pytest

PATH = Path(__file__).with_name("language.lx")
CHECKS = {name: value for name, value in runpy.run_path(str(PATH)).items() if name.startswith("check")}
SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace("    ", "\t"),
    "no final newline": str.rstrip,
    "trailing spaces": lambda text: text.replace(":\n", ":  \n") + "   ",
    "non-ascii comment": lambda text: "# größe \u2192 \u5f20\u91cf\n" + text,
}
TOO_LARGE = {
    "source": ("#" * (9 << 20), "8 MiB"),
    "brackets": ("(" * 100_000, "nests more than"),
    "signs": ("-" * 100_000 + "1", "nests more than"),
    "operators": ("1" + " + 1" * 100_000, "nest more than"),
    "list": ("[0] * 10**12", "steps"),
    "loop": ("[0 for i in range(10**4) for j in range(10**4)]", "steps"),
    "operands": ("np.stack([np.zeros(2)] * 10**6)", "steps"),
    "integer": ("9**9**9", "128 bits"),
}


def check_function(lazix_cli, folder, source, name):
    x = np.arange(24, dtype=np.float32).reshape(4, 6)
    np.save(folder / "x.npy", x)
    lazix_cli("run", source, "--fn", name, "x=x.npy", "-o", "out")
    results = CHECKS[name](x)
    results = results if isinstance(results, tuple) else (results,)
    assert len(list(folder.glob("out/out*.npy"))) == len(results)
    for number, result in enumerate(results):
        np.testing.assert_array_equal(np.load(folder / f"out/out{number}.npy"), result, f"result {number}", strict=True)
    written = folder / "out/x.npy"
    np.testing.assert_array_equal(np.load(written if written.exists() else folder / "x.npy"), x)


@pytest.mark.parametrize("name", CHECKS)
def test_agrees_with_python(name, lazix_cli, tmp_path):
    check_function(lazix_cli, tmp_path, PATH, name)


@pytest.mark.parametrize("way", SAVED_AS)
def test_any_way_of_saving(way, lazix_cli, tmp_path):
    (tmp_path / "my file.txt").write_bytes(SAVED_AS[way](PATH.read_text()).encode())
    check_function(lazix_cli, tmp_path, "my file.txt", "check_layout")


@pytest.mark.parametrize(("text", "cause"), [("\xa0", "no-break space"), ("\x1b[0m", "control character 0x1B")])
def test_invisible_character_is_named(text, cause, lazix_cli, tmp_path):
    (tmp_path / "f.lx").write_bytes(f"def{text}f(): pass".encode())
    message = lazix_cli("dump", "f.lx", status=1).stderr
    assert cause in message
    assert "\x1b" not in message


def test_utf16_is_refused(lazix_cli, tmp_path):
    (tmp_path / "f.lx").write_text("def f(): pass", encoding="utf-16")
    assert "UTF-8" in lazix_cli("dump", "f.lx", status=1).stderr


@pytest.mark.parametrize("what", TOO_LARGE)
def test_limits_hold_under_a_memory_cap(what, lazix_cli, tmp_path):
    expression, message = TOO_LARGE[what]
    (tmp_path / "f.lx").write_text(f"def f():\n    return {expression}\n")
    done = lazix_cli(
        "dump", "f.lx", status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30,) * 2)
    )
    assert message in done.stderr
    assert len(done.stderr) < 1000


def test_assert_on_symbolic_sizes_is_checked_at_run_time(lazix_cli, tmp_path):
    (tmp_path / "f.lx").write_text(
        "def f(x: i64[N], k: int):\n    assert 0 < k <= N, 'bad {k}'\n    return x[:k] + 1\n"
    )
    (tmp_path / "f.graph").write_text(lazix_cli("dump", "f.lx").stdout)
    np.save(tmp_path / "x.npy", np.arange(3))
    lazix_cli("run", "f.graph", "x=x.npy", "k=2", "-o", "out")
    assert np.load(tmp_path / "out/out0.npy").tolist() == [1, 2]
    assert "bad {k}" in lazix_cli("run", "f.graph", "x=x.npy", "k=4", "-o", "out", status=1).stderr
