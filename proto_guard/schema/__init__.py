"""Schemas: files compiled by protoc, with editions features resolved."""
