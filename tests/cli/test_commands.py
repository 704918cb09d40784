"""The commands, their options and their exit statuses."""

import re
import signal
import subprocess
import time

import numpy as np
import pytest

SOURCE = """
def slot(i, page):
    return i // page

def put(x: f64[N], i: i64[K], v: f64[K], page=1):
    x[slot(i, page)] = v
    return x.sum()
"""
ARGUMENTS = ("x=x.npy", "i=i.npy", "v=v.npy")
NUMBERS = ["3", "-3", "1_000", "0x10", "18446744073709551615", "2.5", "-1e-3", "-inf", "True", "2j", "(1-2j)"]
WRONG_USAGE = {
    "": "no command",
    "frobnicate put.lx": "unknown command",
    "run": "FILE is missing",
    "run put.lx x=x.npy": "-o is missing",
    "run put.lx -o": "lacks its value",
    "run put.lx -o out --fast": "unknown option '--fast'",
    "run put.lx -o out x.npy": "NAME=VALUE",
    "run put.lx -o out x=x.npy": "needs an argument for 'i'",
    "run put.lx -o out y=1": "no parameter 'y'; it has x, i, v, page",
    "run put.lx -o out x=1 x=2": "twice",
    "run put.lx -o out --fn get": "it has slot, put",
    "run put.lx -o out --stage asm": "does not take --stage",
    "dump put.lx --stage binary": "unknown stage",
}


@pytest.fixture(autouse=True)
def inputs(tmp_path):
    (tmp_path / "put.lx").write_text(SOURCE)
    for name, array in dict(x=np.zeros(4), i=np.array([3, 0]), v=np.array([1.5, 2]), far=np.array([0, 4])).items():
        np.save(tmp_path / f"{name}.npy", array)


def outputs(folder):
    return {path.name: np.load(path).tolist() for path in folder.iterdir()}


def test_run_writes_results_and_assigned_arguments(lazix_cli, tmp_path):
    lazix_cli("run", "put.lx", *ARGUMENTS, "-o", "new/two words")
    assert outputs(tmp_path / "new/two words") == {"x.npy": [2, 0, 0, 1.5], "out0.npy": 3.5}
    assert not np.load(tmp_path / "x.npy").any()


def test_argument_replaces_a_default(lazix_cli, tmp_path):
    lazix_cli("run", "-o", "out", "put.lx", "page=2", *ARGUMENTS)
    assert outputs(tmp_path / "out")["x.npy"] == [2, 1.5, 0, 0]


@pytest.mark.parametrize("text", NUMBERS)
def test_numbers_are_read_as_python_reads_them(text, lazix_cli, tmp_path):
    (tmp_path / "f.lx").write_text("def f(n):\n    return n\n")
    lazix_cli("run", "f.lx", f"n={text}", "-o", "out")
    np.testing.assert_array_equal(np.load(tmp_path / "out/out0.npy"), eval(text, {"inf": np.inf}), strict=True)


def test_input_is_never_replaced(lazix_cli, tmp_path):
    assert "would replace the input x.npy" in lazix_cli("run", "put.lx", *ARGUMENTS, "-o", ".", status=1).stderr
    assert not np.load(tmp_path / "x.npy").any()


def test_bad_index_is_located_and_nothing_is_written(lazix_cli, tmp_path):
    done = lazix_cli("run", "put.lx", "x=x.npy", "i=far.npy", "v=v.npy", "-o", "out", status=1)
    assert done.stderr == "put.lx:6: index 4 is out of bounds for axis 0 with size 4 (slot(i, page))\n"
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("subscript", "quoted"),
    [("i // 1, :, i % 1", "i // 1"), ("None, [0, 1], ..., np.add(i, 0)", "np.add(i, 0)"), ("0,i[0]+9,:", "i[0]+9")],
)
def test_only_the_bad_index_is_quoted(lazix_cli, tmp_path, subscript, quoted):
    (tmp_path / "f.lx").write_text(f"def f(i):\n    return np.zeros((4, 4, 4))[{subscript}]\n")
    np.save(tmp_path / "two.npy", [0, 4])
    assert lazix_cli("run", "f.lx", "i=two.npy", "-o", "out", status=1).stderr.endswith(f"with size 4 ({quoted})\n")


def test_argument_must_fit_its_annotation(lazix_cli):
    assert "f64[N]" in lazix_cli("run", "put.lx", "x=i.npy", "i=i.npy", "v=v.npy", "-o", "out", status=1).stderr


def test_missing_file_is_named(lazix_cli):
    assert "cannot read absent.lx" in lazix_cli("dump", "absent.lx", status=1).stderr


def test_value_that_is_no_file_is_explained(lazix_cli):
    assert "'0,1' is neither a number nor a file" in lazix_cli("explain", "put.lx", "i=0,1", status=1).stderr


def test_function_with_no_effect_is_pointed_out(lazix_cli, tmp_path):
    (tmp_path / "f.lx").write_text("def f(x):\n    x = x + 1\n")
    assert "no file was written" in lazix_cli("run", "f.lx", "x=x.npy", "-o", "out").stderr


def test_several_functions_need_a_choice(lazix_cli, tmp_path):
    (tmp_path / "two.lx").write_text("def one(): return 1\ndef two(): return 2\n")
    assert "--fn: one, two" in lazix_cli("run", "two.lx", "-o", "out", status=2).stderr
    lazix_cli("run", "two.lx", "--fn", "two", "-o", "out")
    assert outputs(tmp_path / "out") == {"out0.npy": 2}


def test_a_script_is_not_what_is_compiled(lazix_cli, tmp_path):
    (tmp_path / "script.py").write_text("def one(): return 1\ndef main(): print(one())\ndef test_one(): assert one()\n")
    lazix_cli("run", "script.py", "-o", "out")
    assert outputs(tmp_path / "out") == {"out0.npy": 1}


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_interrupt_leaves_no_file(ending, lazix_command, tmp_path):
    """Each result after the first is gathered into a copy before it is written, which leaves time to interrupt."""
    (tmp_path / "f.lx").write_text("def f(x):\n    return x, *[np.broadcast_to(x, (1 << 20, 4))] * 30\n")
    command = [lazix_command, "run", "f.lx", "x=x.npy", "-o", "out"]
    with subprocess.Popen(command, cwd=tmp_path, preexec_fn=lambda: signal.signal(ending, signal.SIG_DFL)) as process:
        while process.poll() is None and not any(tmp_path.glob("out/*")):
            time.sleep(0.001)
        process.send_signal(ending)
    assert process.returncode == -ending
    assert outputs(tmp_path / "out") == {}


@pytest.mark.parametrize("stage", ["graph", "optimized"])
def test_dumped_graph_parses_back_and_runs(stage, lazix_cli, tmp_path):
    text = lazix_cli("dump", "put.lx", "--stage", stage).stdout
    (tmp_path / "put.graph").write_text(text)
    assert lazix_cli("dump", "put.graph", "--stage", "graph").stdout == text
    lazix_cli("run", "put.graph", *ARGUMENTS, "-o", "out")
    assert outputs(tmp_path / "out") == {"x.npy": [2, 0, 0, 1.5], "out0.npy": 3.5}


def test_views_that_cancel_leave_the_same_graph(lazix_cli, tmp_path):
    def optimized(statement):
        (tmp_path / "f.lx").write_text(f"def f(x: f64[N], i: i64[K], v: f64[K]):\n    {statement}\n")
        return lazix_cli("dump", "f.lx", "--stage", "optimized").stdout

    assert optimized("x.T.T[:][i] = v[::-1][::-1]") == optimized("x[i] = v")


@pytest.mark.parametrize(("stage", "word"), [("loops", "for"), ("llvm", "define"), ("asm", "ret"), ("dot", "digraph")])
def test_later_stages(stage, word, lazix_cli):
    assert word in lazix_cli("dump", "put.lx", "--stage", stage).stdout


def test_after_each_shows_the_graph_on_its_way(lazix_cli):
    text = lazix_cli("dump", "put.lx", "--after-each").stdout
    assert text.count("= index_put") > text.count("= set_value") > 0


def test_explain(lazix_cli):
    assert "kernel" in lazix_cli("explain", "put.lx", *ARGUMENTS).stdout


def test_help_and_version(lazix_cli):
    assert "lazix run FILE" in lazix_cli("--help").stdout
    assert lazix_cli("run", "--help").stdout == lazix_cli("--help").stdout
    assert re.fullmatch(r"lazix \d+\.\d+\.\d+\n", lazix_cli("--version").stdout)


@pytest.mark.parametrize("line", WRONG_USAGE)
def test_wrong_usage(line, lazix_cli):
    done = lazix_cli(*line.split(), status=2)
    assert WRONG_USAGE[line] in done.stderr
    assert not done.stdout
