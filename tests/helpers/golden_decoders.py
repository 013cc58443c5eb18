"""Fixtures as `golden` hands them to a test, and decoders to try on them."""

from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory
from protoc_here import protoc
from support import proto, write

from proto_guard.testing import golden


def cases(repo, name="depot.Crate", **options):
    def test(fixture):
        """Never run: only its parameters are wanted."""

    marked = golden(name, dir=repo.root / "golden", **options)(test)
    return [case.values[0] for case in marked.pytestmark[0].args[1]]


def decoder(repo, body, name="depot.Crate", syntax="proto3"):
    folder = repo.root.parent / "decoder"
    write(folder, {"d.proto": proto(body, syntax)})
    protoc(folder, "-I.", "--include_imports", "-oset", "d.proto")
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString((folder / "set").read_bytes()).file:
        pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(name)).FromString


def as_dict(parse, **options):
    def decode(data):
        message = parse(data)
        return json_format.MessageToDict(message, descriptor_pool=message.DESCRIPTOR.file.pool, **options)

    return decode


def failures(fixtures, decode, **options):
    found = []
    for fixture in fixtures:
        try:
            fixture.check(decode(fixture.data), **options)
        except AssertionError as failure:
            found.append(str(failure))
    return "\n".join(found)
