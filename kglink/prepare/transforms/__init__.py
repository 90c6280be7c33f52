"""Michelson and Knoblock's transformations: spellings that mean the same, mined without labels."""

from kglink.prepare.transforms.mine import RULE_COLUMNS, mine_transformations

__all__ = ["RULE_COLUMNS", "mine_transformations"]
