"""Fits a perceptron in which more agreement never lowers the odds of a link, and more conflict never raises them.

That constraint is what lets the classifier carry over to new data.
"""

from itertools import pairwise

import numpy as np
import torch

from kglink.scoring.classifier import INPUTS, Network

BATCH = 512


def fit_network(table, label, weight, inputs, layers, steps, blur, direct, seed=0):
    """`blur` is how much each group of features is shifted, and how often it is hidden, so that none is relied on.

    The `direct` inputs also reach the log-odds through no layer.
    """
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # decaying weights would otherwise slow every product
    torch.manual_seed(seed)
    table, label = torch.from_numpy(table), torch.tensor(label, dtype=torch.float32)
    # Examples are drawn in proportion to the root of their weight, and carry the rest of it.
    root = np.sqrt(weight)
    batches = torch.from_numpy(np.random.default_rng(seed).choice(len(table), (steps, BATCH), p=root / root.sum()))
    weight = torch.tensor(root * root.sum() / (root @ root), dtype=torch.float32)
    signs, is_direct = (
        torch.tensor([INPUTS[name] for name in inputs]),
        torch.tensor([name in direct for name in inputs]),
    )
    groups, group = np.unique([name.split(".")[0] for name in inputs], return_inverse=True)
    can_hide = torch.tensor(groups != "run") * blur
    centre = table[batches[:20].ravel()].float().mean(dim=0)

    linear = [
        torch.nn.Linear(len(inputs), layers[0] + 1),
        *(torch.nn.Linear(*shape) for shape in pairwise([*layers, 1])),
    ]
    later = torch.nn.Sequential(*(part for layer in linear[1:] for part in (torch.nn.Tanh(), layer)))
    optimizer = torch.optim.AdamW([*linear[0].parameters(), *later.parameters()], weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps=steps, pct_start=0.1)
    for rows in batches:
        batch = table[rows].float()
        if blur:
            batch *= (torch.rand(BATCH, len(groups)) >= can_hide / 2)[:, group]
            batch += (blur * torch.randn(BATCH, len(groups)))[:, group] * signs * batch.abs().clamp(max=0.3) / 0.3
        first = linear[0](batch - centre)
        logits = later(first[:, :-1])[:, 0] + first[:, -1]
        optimizer.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(logits, label[rows], weight[rows]).backward()
        optimizer.step()
        schedule.step()
        with torch.no_grad():
            linear[0].weight *= linear[0].weight * signs >= 0
            linear[0].weight[-1] *= is_direct
            for layer in linear[1:]:
                layer.weight.clamp_(min=0)

    with torch.no_grad():
        linear[0].bias -= linear[0].weight @ centre
    return Network(
        tuple(inputs),
        tuple((layer.weight.detach().numpy().T.round(5), layer.bias.detach().numpy()) for layer in linear),
    )
