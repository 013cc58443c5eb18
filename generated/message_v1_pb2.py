"""Generated from proto/message_v1.proto by examples/generate_agent_code.py. Do not edit."""

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format

FILES = text_format.Parse(r"""
file {
  name: "message_v1.proto"
  package: "agent.communication"
  message_type {
    name: "AgentMessage"
    field {
      name: "id"
      number: 1
      label: LABEL_OPTIONAL
      type: TYPE_INT32
      json_name: "id"
    }
    field {
      name: "payload"
      number: 2
      label: LABEL_OPTIONAL
      type: TYPE_STRING
      json_name: "payload"
    }
    field {
      name: "timestamp"
      number: 3
      label: LABEL_OPTIONAL
      type: TYPE_INT64
      json_name: "timestamp"
    }
  }
  service {
    name: "Agent"
    method {
      name: "Echo"
      input_type: ".agent.communication.AgentMessage"
      output_type: ".agent.communication.AgentMessage"
    }
  }
  syntax: "proto3"
}
""", descriptor_pb2.FileDescriptorSet())

# Not the default pool, so that another version of the same messages can be imported beside this one.
_pool = descriptor_pool.DescriptorPool()
for _file in FILES.file:
    _pool.Add(_file)

DESCRIPTOR = _pool.FindFileByName("message_v1.proto")
AgentMessage = message_factory.GetMessageClass(DESCRIPTOR.message_types_by_name["AgentMessage"])
