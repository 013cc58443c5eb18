"""What is being checked: a commit, a push or a CI build, and the base that it starts from."""
