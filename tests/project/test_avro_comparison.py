"""What SCHEMA_EVOLUTION.md says of Avro, tried with fastavro."""

import io

import fastavro
import pytest
from fastavro.read import SchemaResolutionError

ID, PAYLOAD = {"name": "id", "type": "int"}, {"name": "payload", "type": "string"}
METADATA = {"name": "metadata", "type": "string"}
OLD_MESSAGE = {"id": 2, "payload": "hi"}
NEW_MESSAGE = {**OLD_MESSAGE, "metadata": "urgent"}


def record(*fields):
    return {"type": "record", "name": "AgentMessage", "fields": list(fields)}


OLD, NEW = record(ID, PAYLOAD), record(ID, PAYLOAD, {**METADATA, "default": ""})


def encode(schema, message):
    stream = io.BytesIO()
    fastavro.schemaless_writer(stream, schema, message)
    return stream.getvalue()


def resolve(message, writer, reader):
    return fastavro.schemaless_reader(io.BytesIO(encode(writer, message)), writer, reader)


def test_without_the_writers_schema_bytes_are_misread_or_fail():
    swapped = record(ID, METADATA, PAYLOAD)
    assert fastavro.schemaless_reader(io.BytesIO(encode(swapped, NEW_MESSAGE)), NEW)["payload"] == "urgent"
    with pytest.raises(EOFError):
        fastavro.schemaless_reader(io.BytesIO(encode(OLD, OLD_MESSAGE)), NEW)


def test_a_new_field_is_skipped_by_old_readers_and_needs_a_default():
    assert resolve(NEW_MESSAGE, NEW, OLD) == OLD_MESSAGE
    assert resolve(OLD_MESSAGE, OLD, NEW)["metadata"] == ""
    with pytest.raises(SchemaResolutionError):
        resolve(OLD_MESSAGE, OLD, record(ID, PAYLOAD, METADATA))


def test_an_old_relay_drops_new_fields():
    assert resolve(resolve(NEW_MESSAGE, NEW, OLD), OLD, NEW)["metadata"] == ""


def test_a_rename_needs_an_alias_and_fails_old_readers():
    body = {"name": "body", "type": "string"}
    renamed = record(ID, {**body, "aliases": ["payload"]})
    assert resolve(OLD_MESSAGE, OLD, renamed)["body"] == "hi"
    with pytest.raises(SchemaResolutionError):
        resolve(OLD_MESSAGE, OLD, record(ID, body))
    with pytest.raises(SchemaResolutionError):
        resolve({"id": 2, "body": "hi"}, renamed, OLD)


def test_order_does_not_matter_given_the_writers_schema():
    assert resolve(OLD_MESSAGE, OLD, record(PAYLOAD, ID)) == OLD_MESSAGE


def test_int_is_promoted_to_long_but_not_back():
    wide = record({"name": "id", "type": "long"}, PAYLOAD)
    assert resolve(OLD_MESSAGE, OLD, wide) == OLD_MESSAGE
    with pytest.raises(SchemaResolutionError):
        resolve(OLD_MESSAGE, wide, OLD)
