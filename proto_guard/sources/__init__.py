"""Snapshots: which paths have which contents, in a commit, the index, the work tree or a folder."""
