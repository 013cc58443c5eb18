"""Edits to a user's text that leave the rest of it as it was."""
