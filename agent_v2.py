"""An agent that knows only proto/message_v2.proto. Try `python agent_v2.py --send | python agent_v1.py --receive`."""

import sys
from collections.abc import Iterable

import agent_cli
from generated.message_v2_pb2 import DESCRIPTOR, AgentMessage

SAMPLE = {"id": 2, "payload": "hello from v2", "timestamp": 1700000060, "metadata": "priority=high", "tags": [1, 2, 3]}


def serialize_message_v2(
    id: int, payload: str, timestamp: int, metadata: str | None = None, tags: Iterable[int] | None = None
) -> bytes:
    """Without `metadata` and `tags`, the bytes are those that v1 writes."""
    return AgentMessage(id=id, payload=payload, timestamp=timestamp, metadata=metadata, tags=tags).SerializeToString()


def deserialize_message_v2(data: bytes) -> AgentMessage:
    """From a v1 sender, `metadata` is unset and reads as "", and `tags` is empty."""
    return AgentMessage.FromString(data)


if __name__ == "__main__":
    sys.exit(agent_cli.run("agent v2", DESCRIPTOR, SAMPLE, serialize_message_v2, deserialize_message_v2))
