"""Turning values as they were typed into forms that can be compared."""
