"""Schema matching: which properties, columns and classes of two inputs correspond."""

from kglink.schema.classes import CLASS_COLUMNS, align_classes
from kglink.schema.properties import PROPERTY_COLUMNS, align_properties

__all__ = ["CLASS_COLUMNS", "PROPERTY_COLUMNS", "align_classes", "align_properties"]
