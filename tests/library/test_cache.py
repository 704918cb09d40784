"""The disk cache. A compilation leaves its code and a shortcut to that. A hit renews their times; a miss writes."""

import os
import resource
import subprocess

import numpy as np
import pytest

SOURCE = "import numpy as np\n\ndef f(x: i64[N]):\n    return np.array([{}, 7])[x]\n"


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def run(lazix_cli, tmp_path, cache):
    """Runs a function whose constant is `first`, checks the result, and returns the inode of each entry."""
    np.save(tmp_path / "x.npy", [1, 0])

    def run(first=5, *words, settings=None, **options):
        (tmp_path / "f.lx").write_text(SOURCE.format(first))
        environment = {"LAZIX_CACHE": str(cache)} if settings is None else settings
        assert lazix_cli("run", "f.lx", "x=x.npy", "-o", "out", *words, env=environment, **options).stderr == ""
        assert np.load(tmp_path / "out/out0.npy").tolist() == [7, first]
        return {path: path.stat().st_ino for path in tmp_path.rglob("*.lazix")}

    return run


def code_in(entries):
    return {path: inode for path, inode in entries.items() if path.read_bytes().startswith(b"\x7fELF")}


def test_a_second_run_uses_the_entries(run, cache):
    first = run()
    assert len(first) == 2
    for entry in first:
        os.utime(entry, (0, 0))
    assert run() == first
    assert all(entry.stat().st_mtime > 0 and entry.stat().st_mode & 0o777 == 0o600 for entry in first)
    assert cache.stat().st_mode & 0o777 == 0o700


def test_other_sizes_share_the_code(run, lazix_cli, tmp_path, cache):
    first = run()
    np.save(tmp_path / "y.npy", [0, 1, 0])
    lazix_cli("run", "f.lx", "x=y.npy", "-o", "out", env={"LAZIX_CACHE": str(cache)})
    assert np.load(tmp_path / "out/out0.npy").tolist() == [5, 7, 5]
    assert len(run()) == 3
    assert code_in(run()) == code_in(first)


def test_a_number_or_a_layout_is_part_of_the_key(lazix_cli, tmp_path, cache):
    (tmp_path / "g.lx").write_text("def g(x: i64[A, B], start: int):\n    return x[start:] + 1\n")
    x = np.arange(60).reshape(6, 10)
    for order, start in [("C", 1), ("C", -2), ("F", -2), ("C", 9), ("C", 1)]:
        np.save(tmp_path / "x.npy", x.copy(order))
        lazix_cli("run", "g.lx", "x=x.npy", f"start={start}", "-o", "out", env={"LAZIX_CACHE": str(cache)})
        assert np.array_equal(np.load(tmp_path / "out/out0.npy"), x[start:] + 1)


def test_a_message_names_the_line_as_it_is_now(lazix_cli, tmp_path, cache):
    np.save(tmp_path / "x.npy", [9])
    for name, blank_lines in [("f.lx", 0), ("f.lx", 2), ("g.lx", 2)]:
        (tmp_path / name).write_text("\n" * blank_lines + SOURCE.format(5))
        done = lazix_cli("run", name, "x=x.npy", "-o", "out", env={"LAZIX_CACHE": str(cache)}, status=1)
        assert f"{name}:{4 + blank_lines}:" in done.stderr


def test_the_key_has_the_constants_and_the_processor(run):
    baseline = "x86-64" if os.uname().machine == "x86_64" else "generic"
    assert [len(run(5)), len(run(6)), len(run(6, "--cpu", baseline)), len(run(5))] == [2, 4, 6, 6]


def test_where_it_lies(run, tmp_path):
    home, caches = {"HOME": str(tmp_path / "home")}, {"XDG_CACHE_HOME": str(tmp_path / "xdg")}
    assert not run(settings=home | {"LAZIX_CACHE": "off"})
    assert not run(settings={})
    assert {path.parent for path in run(settings=home | caches)} == {tmp_path / "xdg/lazix"}
    assert tmp_path / "home/.cache/lazix" in {path.parent for path in run(settings=home)}


def test_a_damaged_entry_is_replaced(run):
    others = run(6)
    for entry in set(run()) - set(others):
        good = entry.read_bytes()
        flipped = [good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :] for at in (0, len(good) // 2, len(good) - 1)]
        swapped = [other.read_bytes() for other in others]
        for damaged in (b"", good[:-5], good + b"x", bytes(len(good)), *swapped, *flipped):
            entry.write_bytes(damaged)
            run()
            assert entry.read_bytes() == good


def test_an_entry_that_others_can_write_is_not_run(run):
    for entry in run():
        entry.chmod(0o666)
        run()
        assert entry.stat().st_mode & 0o777 == 0o600


def test_an_entry_may_be_something_else(run, cache):
    entries = run()
    for entry in entries:
        entry.unlink()
        os.mkfifo(entry)
        run()
        entry.unlink()
        entry.mkdir()
        run()
    assert set(cache.iterdir()) == set(entries)


def test_a_folder_that_cannot_be_written(run, tmp_path, cache):
    assert not run(settings={"LAZIX_CACHE": str(tmp_path / "x.npy" / "below")})
    cache.mkdir(0o500)
    assert bool(run()) == (os.geteuid() == 0)


def test_a_full_disk(run, cache):
    run(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)))
    assert not code_in(dict.fromkeys(cache.glob("*")))
    assert code_in(run())


def test_concurrent_writers(run, lazix_command, tmp_path, cache):
    entries = run()
    for entry in entries:
        entry.unlink()
    commands = [[lazix_command, "run", "f.lx", "x=x.npy", "-o", f"out{n}"] for n in range(6)]
    writers = [subprocess.Popen(command, cwd=tmp_path, env={"LAZIX_CACHE": str(cache)}) for command in commands]
    assert [writer.wait() for writer in writers] == [0] * 6
    assert [np.load(tmp_path / f"out{n}/out0.npy").tolist() for n in range(6)] == [[7, 5]] * 6
    assert set(cache.iterdir()) == set(entries)


def test_it_is_bounded_and_keeps_the_users_files(run, cache):
    cache.mkdir()
    (cache / "notes.txt").write_bytes(bytes(10))
    for number in range(40):  # every other one is what a killed writer leaves
        old = cache / (f"{number:032x}.lazix" + ".0123456789abcdef" * (number % 2))
        old.write_bytes(bytes(100_000))
        os.utime(old, (number, number))
    for first in range(60):
        run(first, settings={"LAZIX_CACHE": str(cache), "LAZIX_CACHE_MB": "1"})
        if sum(path.stat().st_size for path in cache.iterdir()) < 1 << 20:
            break
    else:
        pytest.fail("the cache was never trimmed")
    assert (cache / "notes.txt").exists()
    assert old.exists()
