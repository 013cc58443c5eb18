"""The upkeep of waivers: which are new, which are spent, and writing and removing them."""
