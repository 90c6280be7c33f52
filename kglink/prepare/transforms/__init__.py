"""Michelson and Knoblock's transformations: spellings that mean the same, mined without labels."""

from kglink.prepare.transforms.mine import NAMES, RULE_COLUMNS, mine_transformations

__all__ = ["NAMES", "RULE_COLUMNS", "mine_transformations"]
