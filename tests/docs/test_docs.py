"""Runs the examples of each page, in order, in one empty folder.

A block whose first line is a comment with a file's name is saved under that name. Other `python` blocks are run, and
share their variables. In a `console` block, each line after `$ ` is a command and the lines under it are its output,
where `...` stands for anything. `<!-- needs: MODULE -->` before a block skips it where that module is missing, and
`needs: cuda` where there is no GPU. Other blocks, such as `sh` and `text`, are not run.
"""

import importlib.util
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?:<!-- needs: ([\w, ]+?) -->\s*)?^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?:#|/\*|//) ([\w.-]+\.\w+)(?: \*/)?\n")


def available(need):
    return Path("/dev/nvidiactl").exists() if need == "cuda" else importlib.util.find_spec(need) is not None


def run_console(block):
    for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
        done = subprocess.run(["bash", "-c", f"exec 2>&1; {command}"], stdout=subprocess.PIPE, text=True, check=False)
        pattern = ".*".join(map(re.escape, re.split(r"^ *\.\.\.\n|\.\.\.", shown.rstrip() + "\n", flags=re.MULTILINE)))
        assert re.fullmatch(pattern, done.stdout.rstrip() + "\n", re.DOTALL), f"$ {command}\n{done.stdout}"
        assert done.returncode == 0 or shown.strip(". \n"), f"$ {command}\n{done.stdout}"


def run_page(page):
    variables = sys.modules["__main__"].__dict__
    for number, (needs, language, block) in enumerate(BLOCK.findall(page.read_text())):
        if not all(map(available, re.findall(r"\w+", needs))):
            continue
        if name := FILE_NAME.match(block):
            Path(name[1]).write_text(block)
        elif language == "python":
            file = Path(f"example{number}.py").resolve()
            file.write_text(block)
            exec(compile(block, file, "exec"), variables)
        elif language == "console":
            run_console(block)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, prefix, tmp_path):
    libraries = next(prefix.rglob("liblazix.so")).parent
    environment = os.environ | {
        "PATH": os.pathsep.join([str(prefix / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]),
        "PKG_CONFIG_PATH": str(libraries / "pkgconfig"),
        "LD_LIBRARY_PATH": str(libraries),
        "CMAKE_PREFIX_PATH": str(prefix),
    }
    subprocess.run([sys.executable, __file__, page], cwd=tmp_path, env=environment, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`.*?`", "", BLOCK.sub("", page.read_text()))
    targets = re.findall(r"\]\(([\w./-]+)(?:#[\w-]*)?\)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


if __name__ == "__main__":
    run_page(Path(sys.argv[1]))
