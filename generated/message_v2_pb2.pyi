from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable
from typing import ClassVar as _ClassVar, Optional as _Optional

DESCRIPTOR: _descriptor.FileDescriptor

class AgentMessage(_message.Message):
    __slots__ = ("id", "payload", "timestamp", "metadata", "tags")
    ID_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    TIMESTAMP_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    id: int
    payload: str
    timestamp: int
    metadata: str
    tags: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, id: _Optional[int] = ..., payload: _Optional[str] = ..., timestamp: _Optional[int] = ..., metadata: _Optional[str] = ..., tags: _Optional[_Iterable[int]] = ...) -> None: ...
