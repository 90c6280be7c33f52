"""The frozen, columnar values that pass between stages, and what every stage needs."""
