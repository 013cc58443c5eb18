"""The agents' message classes. `python examples/generate_agent_code.py` writes them."""
