"""Configuration: flags, over proto-guard.toml, over buf.yaml."""
