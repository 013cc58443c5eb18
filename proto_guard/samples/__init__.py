"""Samples: boundary-valued messages and their portable encoding."""
