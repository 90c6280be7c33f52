"""What the names and hierarchies of two ontologies or thesauri add to the classifier's scores."""

from dataclasses import replace

import numpy as np

from kglink.core.arrays import looked_up
from kglink.core.graph import Graph
from kglink.core.pairs import Pairs, Scored
from kglink.core.records import Records
from kglink.core.settings import MatchSettings
from kglink.resolve.resolution import Problem, resolve
from kglink.resolve.terms.equivalents import misplaced, same_terms
from kglink.resolve.terms.properties import same_properties
from kglink.resolve.terms.vocabulary import Vocabularies

SAME_TERM, SAME_PROPERTY = 0.75, 0.7  # about the share of such pairs that reference alignments hold
MISPLACED = 0.4  # of a pair's odds


def with_terms(problem: Problem, graphs: tuple[Graph, Graph], records: tuple[Records, Records]) -> Problem:
    """The classifier judges records, and a term is little more than a name and a place in a hierarchy."""
    if problem.is_within or not all(side.is_term.any() for side in records):
        return problem
    links = resolve(problem, MatchSettings()).having("linked")
    both = Vocabularies.of(records, links.pairs, problem.constraints)
    terms = same_terms(both, problem.scored, SAME_TERM)
    doubted = links[links.pairs.within(misplaced(both)) & ~links.pairs.within(terms) & (links.probability < 1)]
    odds = MISPLACED * doubted.probability
    doubted = Scored(doubted.pairs, odds / (odds + 1 - doubted.probability))
    standing = links.pairs[~links.pairs.within(doubted[doubted.probability < 0.5].pairs)]
    properties = same_properties(replace(both, links=Pairs.union(standing, terms)), graphs)
    revised = {
        "hierarchy": doubted,
        "same_term": Scored(terms, np.full(len(terms), SAME_TERM, np.float32)),
        "same_property": Scored(properties, np.full(len(properties), SAME_PROPERTY, np.float32)),
    }
    pairs = Pairs.union(problem.scored.pairs, terms, properties)
    probability = looked_up(problem.scored.pairs.keys, problem.scored.probability, pairs.keys, 0.0)
    for part in revised.values():
        part = part[part.pairs.within(pairs)]
        probability[pairs.locate(part.pairs)[0]] = part.probability
    return replace(
        problem,
        scored=Scored(pairs, probability),
        linkable=(records[0].can_link, records[1].can_link),
        revised={reason: part.pairs for reason, part in revised.items()},
    )
