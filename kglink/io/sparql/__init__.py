"""Talking to triple stores, over HTTP or embedded, so that an answer is complete or an error."""
