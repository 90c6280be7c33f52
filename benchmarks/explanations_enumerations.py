"""The two enumerations that kglink's searches are measured against."""

from itertools import combinations, islice, product
from math import comb

from kglink.explain.space import Space
from kglink.explain.steps import removals, towards

FLIPS = 10  # Minun stops at this many
MAX_WALK = 1000  # and we stop it here, which can only flatter its count of calls
MAX_SUBSETS = 3000


def flipping(inquiry, space, is_linked, choices):
    """Each choice with whether it flips the decision, scored in batches that grow."""
    choices, size = iter(choices), 100
    while batch := list(islice(choices, size)):
        yield from zip(
            batch, inquiry.score([space.applied(choice) for choice in batch]).linked != is_linked, strict=True
        )
        size = min(2 * size, 400)


def as_in_the_paper(inquiry, is_linked):
    """Minun's walk through one position for each chain, in lexicographic order: the cheapest flip, and the calls."""
    space = Space(inquiry.record, (removals if is_linked else towards)(inquiry.pair))
    positions = islice(product(*(range(len(chain) + 1) for chain in space.chains)), MAX_WALK)
    choices = (
        space.choose(place for chain, end in zip(space.chains, ends, strict=True) for place in chain[:end])
        for ends in positions
    )
    sizes, calls = [], 0
    for choice, flips in flipping(inquiry, space, is_linked, choices):
        calls += 1
        sizes += [len(choice)] * bool(flips)
        if len(sizes) == FLIPS:
            break
    return min(sizes, default=None), calls


def smallest(inquiry, is_linked, known):
    """The least size among all choices of kglink's own steps, or None where the case is too large to enumerate.

    A case is small enough if all choices up to its least size number at most MAX_SUBSETS. `known` is the size of some
    flip, or None: it saves work, and has no say in which cases count.
    """
    space, total = inquiry.space(is_linked), 0
    for size in range(1, len(space.steps) + 1):
        if (total := total + comb(len(space.steps), size)) > MAX_SUBSETS:
            break
        choices = (space.choose(places) for places in combinations(range(len(space.steps)), size))
        whole = (choice for choice in choices if len(choice) == size)
        if size == known or any(flips for _, flips in flipping(inquiry, space, is_linked, whole)):
            return size
    return None
