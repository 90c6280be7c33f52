"""Fits a perceptron in which more agreement never lowers the odds of a link, and more conflict never raises them.

That constraint is what lets the classifier carry over to new data.
"""

from itertools import pairwise

import numpy as np
import torch

from kglink.features.directions import direction
from kglink.scoring.classifier import Network

BATCH = 512


def fit_network(examples, inputs, layers, steps, blur):
    """`blur` is how much each view's features are shifted, and how often they are hidden, so that none is relied on."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # decaying weights would otherwise slow every product
    torch.manual_seed(0)
    table = torch.from_numpy(examples.select(inputs).fill_null(0).to_numpy(order="c", writable=True))
    label = torch.tensor(examples["label"].to_numpy(), dtype=torch.float32)
    # Examples are drawn in proportion to the root of their weight, and carry the rest of it.
    root = np.sqrt(examples["weight"].to_numpy())
    batches = torch.from_numpy(np.random.default_rng(0).choice(len(table), (steps, BATCH), p=root / root.sum()))
    weight = torch.tensor(root * root.sum() / (root @ root), dtype=torch.float32)
    signs = torch.tensor([direction(name) for name in inputs])
    views, view = np.unique([name.split(".")[0] for name in inputs], return_inverse=True)
    centre = table[batches[:20].ravel()].mean(dim=0)

    widths = [len(inputs), *layers, 1]
    linear = [torch.nn.Linear(*shape) for shape in pairwise(widths)]
    network = torch.nn.Sequential(*[part for layer in linear for part in (layer, torch.nn.Tanh())][:-1])
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps=steps, pct_start=0.1)
    for rows in batches:
        batch = table[rows] * (torch.rand(BATCH, len(views)) >= blur)[:, view]
        batch += blur * torch.randn(BATCH, len(views))[:, view] * signs * (batch != 0)
        logits = network(batch - centre)[:, 0]
        optimizer.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(logits, label[rows], weight[rows]).backward()
        optimizer.step()
        schedule.step()
        with torch.no_grad():
            linear[0].weight *= linear[0].weight * signs >= 0
            for layer in linear[1:]:
                layer.weight.clamp_(min=0)

    with torch.no_grad():
        linear[0].bias -= linear[0].weight @ centre
    arrays = {"net.inputs": np.array(inputs)}
    for depth, layer in enumerate(linear):
        arrays[f"net.weights.{depth}"] = layer.weight.detach().numpy().T.round(6)
        arrays[f"net.bias.{depth}"] = layer.bias.detach().numpy()
    return Network.from_arrays(arrays, "net")
