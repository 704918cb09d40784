"""Runs the cases in the .lx files here. `make refresh` rewrites what they expect.

A case is a `# run:` line with the command, the source, and `# expect:` with the output as comments. Lines such as
`# count: view 1` say how many nodes of a kind the output has. They are written by hand, and refreshing keeps them.
"""

import os
import re
import shlex
from pathlib import Path

import pytest

EXPECT = "# expect:\n"


def outcome(lazix_cli, folder, source):
    (folder / "case.lx").write_text(source)
    command, *options = shlex.split(source.splitlines()[0].removeprefix("# run:"))
    done = lazix_cli(command, "case.lx", *options, status=None)
    for kind, count in re.findall(r"^# count: (\w+) (\d+)$", source, re.MULTILINE):
        assert done.returncode == 0, done.stderr
        assert len(re.findall(rf"= {kind}\b", done.stdout)) == int(count), f"{kind} in\n{done.stdout}"
    output = done.stdout + done.stderr + (f"exit status {done.returncode}\n" if done.returncode else "")
    return "".join(f"# {line}".rstrip() + "\n" for line in output.splitlines())


@pytest.mark.parametrize("path", sorted(Path(__file__).parent.glob("*.lx")), ids=lambda path: path.stem)
def test_file(path, lazix_cli, tmp_path):
    introduction, *cases = re.split(r"^(?=# run:)", path.read_text(), flags=re.MULTILINE)
    assert cases
    sources = [case.split(EXPECT)[0].rstrip("\n") + "\n" for case in cases]
    text = introduction + "\n".join(source + EXPECT + outcome(lazix_cli, tmp_path, source) for source in sources)
    if os.environ.get("LAZIX_REFRESH"):
        path.write_text(text)
    assert text == path.read_text()
