"""Judging: from options and versions to a verdict. The API and every command go through here."""
