"""Real messages: reading them, and what a change does to them."""
