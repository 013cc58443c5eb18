"""What the past of a repository says: which commits each use would have stopped, and what is wrong or due."""
