"""The jobs that lazix is for compile to one vector kernel for each output, with no temporary."""

import re

import pytest

JOBS = {
    "merge_heads": ("x: f32[B, H, S, D]", "return x.transpose(0, 2, 1, 3).reshape(B, S, H * D)", 1),
    "embed": (
        "table: f32[V, 384], places: f32[512, 384], ids: i64[B, 256]",
        "return table[ids] * 8.0 + places[:256]",
        1,
    ),
    "preprocess": (
        "frames: u8[N, H, W, 3], mean: f32[3], scale: f32[3]",
        "return ((frames[:, 16:-16, 16:-16, ::-1].astype(np.float32) - mean) * scale).transpose(0, 3, 1, 2).copy()",
        1,
    ),
    "paged_kv_write": (
        "keys: f16[P, 8, 16, 128], values: f16[P, 8, 16, 128], k: f16[T, 8, 128], v: f16[T, 8, 128], slots: i64[T]",
        "keys[slots // 16, :, slots % 16] = k; values[slots // 16, :, slots % 16] = v",
        2,
    ),
}


@pytest.mark.parametrize("name", JOBS)
def test_one_kernel_for_each_output(name, lazix_cli, tmp_path):
    parameters, body, outputs = JOBS[name]
    (tmp_path / "f.lx").write_text(f"def f({parameters}):\n    {body}\n")
    report = lazix_cli("explain", "f.lx").stdout
    kernels = [line for line in report.splitlines() if "bytes moved" in line and "checks indices" not in line]
    assert "temporaries: 0\n" in report
    assert len(kernels) == outputs, report
    assert all(re.search(r"\d+ lanes", kernel) for kernel in kernels), report


def test_store_through_a_view_needs_no_temporary(lazix_cli, tmp_path):
    (tmp_path / "f.lx").write_text("def f(x: f32[A, B, C], i: i64[K]):\n    x[1:, i, ::2] = 0\n")
    report = lazix_cli("explain", "f.lx").stdout
    assert "temporaries: 0\n" in report
    assert report.count("assigns in place") == 1
