"""Whole models."""

import lazix
import lazix.torch
import pytest
import torch
from torch.testing import assert_close


def test_distilgpt2_gives_eagers_logits():
    transformers = pytest.importorskip("transformers")
    model = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2").eval()
    fast = torch.compile(model, backend=lazix.torch.backend)
    for shape in ((1, 9), (2, 17), (3, 5)):
        ids, before = torch.randint(50257, shape), lazix.kernel_launches()
        mask = (torch.arange(shape[1]) < shape[1] - torch.arange(shape[0])[:, None]).long()
        with torch.no_grad():
            got, want = (run(ids, attention_mask=mask).logits for run in (fast, model))
        assert_close(got, want, rtol=1e-4, atol=1e-3)
        assert lazix.kernel_launches() - before >= model.config.n_layer


def test_a_training_step_gives_eagers_gradients():
    layers = torch.nn.Sequential(
        torch.nn.Embedding(30, 16, padding_idx=0),
        torch.nn.TransformerEncoderLayer(16, 2, 32, dropout=0, activation="gelu", batch_first=True),
        torch.nn.Unflatten(2, (4, 4)),
        torch.nn.Conv2d(8, 12, 3, padding=1, padding_mode="reflect"),
        torch.nn.PixelShuffle(2),
        torch.nn.Flatten(),
    ).double()
    ids, labels = torch.randint(30, (5, 8)), torch.randint(192, (5,))

    def loss():
        return torch.nn.functional.cross_entropy(layers(ids), labels)

    before = lazix.kernel_launches()
    fast = torch.compile(loss, backend=lazix.torch.backend, fullgraph=True)
    assert_close(*(torch.autograd.grad(run(), list(layers.parameters())) for run in (fast, loss)))
    assert lazix.kernel_launches() > before
