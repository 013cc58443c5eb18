import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import test from "node:test";
import { createFileRegistry, fromBinary, fromJson, toBinary, toJson } from "@bufbuild/protobuf";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";

const registry = createFileRegistry(fromBinary(FileDescriptorSetSchema, readFileSync("schema.binpb")));
const samples = readFileSync("golden.jsonl", "utf8").trim().split("\n").map((line) => JSON.parse(line));

for (const sample of samples) {
  test(sample.name, { skip: sample.skip ?? false }, () => {
    assert.equal(sample.format, 1);
    const schema = registry.getMessage(sample.type);
    const decoded = fromBinary(schema, Buffer.from(sample.data, "base64")); // your decoder goes here
    // Through bytes once, so that each float is rounded to 32 bits.
    const expected = fromBinary(schema, toBinary(schema, fromJson(schema, sample.json, { registry })));
    assert.deepEqual(toJson(schema, decoded, { registry }), toJson(schema, expected, { registry }));
  });
}
