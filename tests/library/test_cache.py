"""The disk cache. A hit renews its entry's time; a miss replaces the file."""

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


def test_a_second_run_uses_the_entry(run, cache):
    (entry,) = first = run()
    os.utime(entry, (0, 0))
    assert run() == first
    assert entry.stat().st_mtime > 0
    assert (cache.stat().st_mode & 0o777, entry.stat().st_mode & 0o777) == (0o700, 0o600)


def test_the_key_has_the_constants_and_the_processor(run):
    baseline = "x86-64" if os.uname().machine == "x86_64" else "generic"
    assert [len(run(5)), len(run(6)), len(run(6, "--cpu", baseline)), len(run(5))] == [1, 2, 3, 3]


def test_where_it_lies(run, tmp_path):
    home, caches = {"HOME": str(tmp_path / "home")}, {"XDG_CACHE_HOME": str(tmp_path / "xdg")}
    assert not run(settings=home | {"LAZIX_CACHE": "off"})
    assert not run(settings={})
    assert {path.parent for path in run(settings=home | caches)} == {tmp_path / "xdg/lazix"}
    assert tmp_path / "home/.cache/lazix" in {path.parent for path in run(settings=home)}


def test_a_damaged_entry_is_replaced(run):
    (other,) = run(6)
    (entry,) = set(run()) - {other}
    good = entry.read_bytes()
    flipped = [good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :] for at in (0, len(good) // 2, len(good) - 1)]
    for damaged in (b"", good[:100], good + b"x", bytes(len(good)), other.read_bytes(), *flipped):
        entry.write_bytes(damaged)
        run()
        assert entry.read_bytes() == good


def test_an_entry_that_others_can_write_is_not_run(run):
    (entry,) = run()
    entry.chmod(0o666)
    run()
    assert entry.stat().st_mode & 0o777 == 0o600


def test_an_entry_may_be_something_else(run):
    (entry,) = run()
    entry.unlink()
    os.mkfifo(entry)
    run()
    entry.unlink()
    entry.mkdir()
    run()
    assert list(entry.parent.iterdir()) == [entry]


def test_a_folder_that_cannot_be_written(run, tmp_path, cache):
    assert not run(settings={"LAZIX_CACHE": str(tmp_path / "x.npy" / "below")})
    cache.mkdir(0o500)
    assert len(run()) == (os.geteuid() == 0)


def test_a_full_disk(run, cache):
    run(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)))
    assert not list(cache.glob("*"))


def test_concurrent_writers(run, lazix_command, tmp_path, cache):
    (entry,) = run()
    entry.unlink()
    commands = [[lazix_command, "run", "f.lx", "x=x.npy", "-o", f"out{n}"] for n in range(6)]
    writers = [subprocess.Popen(command, cwd=tmp_path, env={"LAZIX_CACHE": str(cache)}) for command in commands]
    assert [writer.wait() for writer in writers] == [0] * 6
    assert [np.load(tmp_path / f"out{n}/out0.npy").tolist() for n in range(6)] == [[7, 5]] * 6
    assert list(cache.iterdir()) == [entry]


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
