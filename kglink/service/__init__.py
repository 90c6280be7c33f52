"""A project over HTTP: the API, the review page and the Reconciliation API."""
