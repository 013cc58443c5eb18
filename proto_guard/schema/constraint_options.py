"""The options in which protovalidate and protoc-gen-validate keep their constraints."""

from proto_guard.schema.model import Field, Message, Oneof

CONSTRAINT_OPTIONS: dict[type, tuple[str, ...]] = {
    Field: ("buf.validate.field", "validate.rules"),
    Oneof: ("buf.validate.oneof", "validate.required"),
    Message: ("buf.validate.message", "validate.disabled", "validate.ignored"),
}
