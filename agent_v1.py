"""An agent that knows only proto/message_v1.proto. Try `python agent_v1.py --send | python agent_v2.py --receive`."""

import sys

import agent_cli
from generated.message_v1_pb2 import DESCRIPTOR, AgentMessage

SAMPLE = {"id": 1, "payload": "hello from v1", "timestamp": 1700000000}


def serialize_message_v1(id: int, payload: str, timestamp: int) -> bytes:
    return AgentMessage(id=id, payload=payload, timestamp=timestamp).SerializeToString()


def deserialize_message_v1(data: bytes) -> AgentMessage:
    """Fields of a later version are kept unread, and written again if the message is passed on."""
    return AgentMessage.FromString(data)


if __name__ == "__main__":
    sys.exit(agent_cli.run("agent v1", DESCRIPTOR, SAMPLE, serialize_message_v1, deserialize_message_v1))
