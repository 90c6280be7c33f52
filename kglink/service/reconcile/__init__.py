"""The Reconciliation Service API 0.2, over the target of a project's latest run."""
