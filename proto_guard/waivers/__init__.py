"""Reading and writing waivers."""
