"""The frozen, columnar values that pass between stages."""
