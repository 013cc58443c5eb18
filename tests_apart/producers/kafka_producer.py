"""Fills a topic of librdkafka's mock cluster, on loopback, and serves it until stdin closes."""

import sys

from confluent_kafka import Producer
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from depot_pb2 import Crate

registry = SchemaRegistryClient.new_client({"url": "mock://"})
producer = Producer({"test.mock.num.brokers": 1})
# The first message of a file has a short form of the indexes, and a nested one a list.
for topic, kind in (("first", Crate), ("nested", Crate.Line)):
    serialize = ProtobufSerializer(kind, registry)
    for qty in (1, 5_000_000_000, 3):
        producer.produce(topic, serialize(kind(qty=qty), SerializationContext(topic, MessageField.VALUE)))
assert producer.flush(30) == 0
[broker] = producer.list_topics(timeout=30).brokers.values()
print(f"{broker.host}:{broker.port}", flush=True)
sys.stdin.read()
