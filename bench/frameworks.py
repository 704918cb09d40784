"""The contenders that run a workload as an ONNX model: lazix's importer, and ONNX Runtime.

Both get the same file, which PyTorch's exporter writes from the workload's `torch` version, with fixed sizes. Its
outputs are the arguments that the workload writes to, and then its results.
"""

import contextlib
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from workload import Workload

Arrays = dict[str, np.ndarray]
# Where the `torch` version does not export to a model that both can run.
RESPELT = {
    "embedding_bag": lambda table, ids: table[ids].sum(1),  # it would be a Loop
    "look_up": lambda lut, image: lut[image.long()],  # GatherND would get int32 indices, which is invalid
}


def export(w: Workload, arrays: Arrays, path: Path) -> None:
    import torch

    kernel = RESPELT.get(w.name, w.torch)

    class Model(torch.nn.Module):
        def forward(self, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
            args = {name: t.clone() if name in w.mutates else t for name, t in zip(arrays, tensors, strict=True)}
            result = kernel(*args.values())
            return *(args[name] for name in w.mutates), *([result] if torch.is_tensor(result) else result or ())

    tensors = tuple(map(torch.from_numpy, arrays.values()))
    with contextlib.redirect_stdout(sys.stderr):
        torch.onnx.export(Model().eval(), tensors, path, input_names=list(arrays), verbose=False)


def load_model(who: str, w: Workload, arrays: Arrays) -> Callable[[], Any]:
    """One call of the model."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        export(w, arrays, path)
        if who == "imported":
            import lazix

            model, values = lazix.load(path), tuple(arrays.values())
            return lambda: model(*values)
        import onnxruntime

        session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
        return lambda: tuple(session.run(None, arrays))
