"""Schema matching: which properties, columns and classes of two inputs correspond."""

from kglink.prepare.schema.classes import align_classes
from kglink.prepare.schema.properties import PROPERTY_COLUMNS, align_properties

__all__ = ["PROPERTY_COLUMNS", "align_classes", "align_properties"]
