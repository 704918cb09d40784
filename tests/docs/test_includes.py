"""The includes in src run one way, as docs/architecture.md says."""

import graphlib
import re
from pathlib import Path

SOURCE = Path(__file__).parents[2] / "src"
INCLUDES = {
    str(path.relative_to(SOURCE)): re.findall(r'^#include ["<](.*)[">]', path.read_text(), re.MULTILINE)
    for path in SOURCE.rglob("*.[ch]")
}
# What each folder may include, besides itself.
ALLOWED = {
    "base": (),
    "ir": ("base/",),
    "runtime": ("base/message.h", "ir/type.h"),
    "frontend": ("base/", "ir/"),
    "export": ("base/", "ir/"),
    "passes": ("base/", "ir/", "runtime/abi.h"),
    "codegen": ("base/", "ir/", "runtime/abi.h"),
    "api": ("base/", "ir/", "runtime/", "frontend/", "export/", "passes/", "codegen/"),
    "cli": ("base/file.h",),
}
OWN = {file: [header for header in headers if header in INCLUDES] for file, headers in INCLUDES.items()}


def test_a_stage_includes_only_what_lies_under_it():
    for file, headers in OWN.items():
        stage = file.partition("/")[0]
        assert [header for header in headers if not header.startswith((f"{stage}/", *ALLOWED[stage]))] == [], file


def test_no_folders_include_each_other():
    """The front end calls its words, which are written in its terms and each other's: those folders are one part."""
    folders = graphlib.TopologicalSorter()
    for file, headers in OWN.items():
        folder, *others = (re.sub("/(words|ragged)$", "", str(Path(name).parent)) for name in (file, *headers))
        folders.add(folder, *(set(others) - {folder}))
    assert len(list(folders.static_order())) > len(ALLOWED)


def test_no_headers_include_each_other():
    assert len(list(graphlib.TopologicalSorter(OWN).static_order())) == len(OWN)


def test_private_headers_stay_in_their_folder():
    for file, headers in INCLUDES.items():
        assert file.startswith("codegen/") or not any(header.startswith("llvm") for header in headers), file
        assert file.startswith("ir/") or "ir/intern.h" not in headers, file
