"""Whether a change passes only because it also loosens the settings."""
