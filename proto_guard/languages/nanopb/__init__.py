"""nanopb: which options are in force, and the C code and limits that they give."""
