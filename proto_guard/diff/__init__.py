"""Changes: which files a change reaches, and which old element became which new one."""
