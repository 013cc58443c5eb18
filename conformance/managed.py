"""Holds the model of buf's managed mode to the options that a real `buf generate` hands to a plugin.

Each seed makes a workspace and two templates. Both sides' options must be buf's, and `compare` must report an option
of a file exactly where buf's two answers differ in effect.
"""

import argparse
import copy
import json
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

import yaml
from google.protobuf.compiler.plugin_pb2 import CodeGeneratorRequest, CodeGeneratorResponse

import proto_guard
from conformance.toolchains import require, run
from proto_guard.checker.options import Options
from proto_guard.checker.versions import open_version
from proto_guard.checker.workspace import without_repository

MODULES = {"api": "buf.build/acme/api", "lib/protos": "buf.build/acme/lib"}
FOLDERS = ("", "depot/", "depot/v1/", "yard/deep/v2/")
NAMES = ("depot", "sky_box", "lid-2x", "HTTPBay", "a.b")
WORDS = ("acme", "depot", "foo_bar", "aB2c", "g", "p", "b", "HTTPx", "_y", "class", "list", "Error", "include_once")
PHP_WORDS = """abstract and array as bool break callable case catch clone const continue declare default die do echo
    else elseif empty enddeclare endfor endforeach endif endswitch endwhile enum eval exit extends false final finally
    float fn for foreach function global goto if implements include instanceof insteadof int interface isset iterable
    match mixed namespace never new null object or parent print private protected public readonly require require_once
    resource return self static string switch throw trait true try unset use var void while xor yield arithmeticerror
    assertionerror closure directory divisionbyzeroerror errorexception exception generator parseerror throwable
    typeerror stdclass iterator"""
VERSIONS = ("", "", ".v1", ".v1", ".v2beta1", ".v1alpha", ".v1p2beta3", ".v1test2", ".v0", ".v1p2", ".v1beta0", ".v01")
SYNTAXES = ('syntax = "proto2"', 'syntax = "proto3"', 'syntax = "proto3"', 'edition = "2023"', 'edition = "2024"')
SWITCHES = ("cc_enable_arenas", "java_multiple_files", "java_string_check_utf8")
TEXTS = (
    "java_package", "java_outer_classname", "go_package", "csharp_namespace", "objc_class_prefix", "php_namespace",
    "php_metadata_namespace", "ruby_package", "swift_prefix",
)  # fmt: skip
AFFIXES = (
    "java_package_prefix", "java_package_suffix", "go_package_prefix", "go_package_prefix", "csharp_namespace_prefix",
    "php_metadata_namespace_suffix", "ruby_package_suffix",
)  # fmt: skip
OPTIONS = (*SWITCHES, *TEXTS, "optimize_for")
JSTYPES = ("JS_NORMAL", "JS_STRING", "JS_NUMBER")
LANGUAGES = ("go", "java", "cpp", "typescript", "csharp", "objc", "php", "ruby", "swift")
ANSWER = CodeGeneratorResponse(supported_features=3, minimum_edition=998, maximum_edition=1001).SerializeToString()
PLUGIN = "cat > request.bin; cat ../answer.bin"


def value_for(option, random):
    if option in SWITCHES:
        return random.random() < 0.5
    if option == "optimize_for":
        return random.choice(("SPEED", "CODE_SIZE"))
    if option.startswith("go_package"):
        return random.choice(("example.com/gen", "example.com/other/go", "./gen", "example.com/gen/"))
    return random.choice(("Org", "Net", "Zed"))


def schema(number, random):
    syntax = random.choice(SYNTAXES)
    words = [random.choice(random.choice((WORDS, PHP_WORDS.split()))) for _ in range(random.randrange(5))]
    package = ".".join(words) + random.choice(VERSIONS) if words else ""
    if "2024" in syntax:  # which enforces a style
        package = package.lower().replace("_", "")
    lines = [syntax, *[f"package {package}"] * bool(package)]
    for option in random.sample(OPTIONS, random.choice((0, 2, 8))):
        if syntax.startswith("syntax") or option not in SWITCHES:
            value = value_for(option, random)
            lines.append(f"option {option} = {value if option == 'optimize_for' else json.dumps(value)}")
    label, jstype = "optional" * ("proto2" in syntax), random.choice(("", f"[jstype = {random.choice(JSTYPES)}]"))
    fields = f"{label} int64 qty = 1 {jstype}; repeated fixed64 ids = 2; {label} int32 n = 3; map<bool, int64> m = 4;"
    return ";\n".join([*lines, f"message M{number} {{ {fields} }}\n"]), f"{package}.M{number}.qty".lstrip(".")


def v2_rule(random, names, fields, is_override):
    rule = {}
    if random.random() < 0.15:
        rule = {"field_option": "jstype", **({"field": random.choice(fields)} if random.random() < 0.5 else {})}
        if is_override:
            rule["value"] = random.choice(JSTYPES)
        elif "field" in rule and random.random() < 0.5:
            del rule["field_option"]
    elif is_override or random.random() < 0.85:
        rule["file_option"] = option = random.choice((*OPTIONS, *AFFIXES, *AFFIXES, "java_package", "go_package"))
        if is_override:
            rule["value"] = value_for(option, random)
    if random.random() < 0.3:
        rule["module"] = random.choice(list(MODULES.values()))
    if random.random() < 0.3 or not rule:
        rule["path"] = random.choice((*names, "depot", "depot/v1", "yard", "dep", "api", "."))
    return rule


def v1_block(random, names):
    block = {option: value_for(option, random) for option in SWITCHES if random.random() < 0.3}
    keys = ("java_package_prefix", "go_package_prefix", "optimize_for", "objc_class_prefix", "swift_prefix")
    for key in random.sample((*keys, "csharp_namespace", "ruby_package"), random.randrange(5)):
        block[key] = entry = {"default": value_for(key, random)} if key in keys else {}
        one, other = random.sample(list(MODULES.values()), 2)
        entry.update({"except": [one]} if random.random() < 0.4 else {})
        entry.update({"override": {other: value_for(key, random)}} if random.random() < 0.4 else {})
        if key in ("java_package_prefix", "optimize_for") and random.random() < 0.3:
            block[key] = entry["default"]
    for option in random.sample((*OPTIONS, *AFFIXES), random.randrange(4)):
        block.setdefault("override", {})[option.upper()] = {random.choice(names): str(value_for(option, random))}
    return block


def template(random, names, fields):
    """Its plugin shows no language, so the model applies every option."""
    command, is_on = ["sh", "../plugin.sh"], random.random() < 0.9
    if random.random() < 0.35:
        plugin = {"plugin": "record", "path": command, "out": "out", "strategy": "all"}
        return {"version": "v1", "managed": {"enabled": is_on, **v1_block(random, names)}, "plugins": [plugin]}
    disable = [v2_rule(random, names, fields, False) for _ in range(random.randrange(4))]
    override = [v2_rule(random, names, fields, True) for _ in range(random.randrange(12))]
    managed = {"enabled": is_on, "disable": disable, "override": override}
    return {"version": "v2", "managed": managed, "plugins": [{"local": command, "out": "out", "strategy": "all"}]}


def edited(original, random):
    """Without one of its entries."""
    result = copy.deepcopy(original)
    managed = result["managed"]
    entries = [(managed, key) for key in managed]
    entries += ((rules, at) for rules in managed.values() if isinstance(rules, list) for at in range(len(rules)))
    holder, key = random.choice(entries)
    del holder[key]
    return result


def write_sides(folder, random):
    """Returns each schema's path, by its import name."""
    names = random.sample([f"{it}{name}.proto" for it in FOLDERS for name in NAMES], 6)
    paths = {name: f"{list(MODULES)[number % 2]}/{name}" for number, name in enumerate(names)}
    texts, fields = zip(*(schema(number, random) for number in range(len(names))), strict=True)
    modules = [{"path": path, "name": name} for path, name in MODULES.items()]
    templates = {"old": template(random, names, fields)}
    templates["new"] = edited(templates["old"], random) if random.random() < 0.7 else template(random, names, fields)
    for side in ("old", "new"):
        files = dict(zip(paths.values(), texts, strict=True))
        files["buf.yaml"] = yaml.safe_dump({"version": "v2", "modules": modules})
        files["buf.gen.yaml"] = yaml.safe_dump(templates[side])
        for path, text in files.items():
            (folder / side / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / side / path).write_text(text)
    (folder / "answer.bin").write_bytes(ANSWER)
    (folder / "plugin.sh").write_text(PLUGIN)
    return paths


def options_of(proto):
    options = {option: getattr(proto.options, option) for option in OPTIONS}
    fields = [field for message in proto.message_type for field in message.field]
    return {**options, "jstype": [field.options.jstype for field in fields]}


def by_buf(buf, side, paths):
    run(buf, "generate", cwd=side)
    request = CodeGeneratorRequest.FromString((side / "request.bin").read_bytes())
    return {paths[proto.name]: proto for proto in request.proto_file}


def by_model(side, paths):
    options = Options(folder=side)
    workspace = without_repository(options, open_version(".", options, []))
    return {file.path: file.proto for file in workspace.compiler().compile(paths.values())}


def reported(old, new):
    """Each finding's file and change. Every language is named, so that none is passed over."""
    verdict = proto_guard.compare(old, new, languages=LANGUAGES)
    return {(it.path, it.change) for it in verdict.findings if it.severity == "error"}


def write_plain(folder, side, protos):
    """The same schemas without managed mode, and with buf's options written into them."""
    for path, proto in protos.items():
        lines = [it for it in (side / path).read_text().splitlines() if not it.startswith(("option ", "message "))]
        for field, value in proto.options.ListFields():
            spelt = field.enum_type.values_by_number[value].name if field.enum_type else json.dumps(value)
            if not (proto.edition and field.name == "java_string_check_utf8"):  # no edition can write it
                lines.append(f"option {field.name} = {spelt};")
        [message] = proto.message_type
        label = "optional" * (proto.syntax in ("", "proto2"))
        qty, ids = (JSTYPES[field.options.jstype] for field in message.field[:2])
        lines.append(f"message {message.name} {{ {label} int64 qty = 1 [jstype = {qty}];")
        lines.append(f"repeated fixed64 ids = 2 [jstype = {ids}]; }}")
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text("\n".join(lines))
    shutil.copy(side / "buf.yaml", folder)
    return folder


def try_seed(buf, folder, seed, counts):
    paths = write_sides(folder, Random(seed))
    plain = []
    for side in (folder / "old", folder / "new"):
        theirs, ours = by_buf(buf, side, paths), by_model(side, paths)
        for path in paths.values():
            real, modelled = options_of(theirs[path]), options_of(ours[path])
            for option in real:
                counts["options equal" if real[option] == modelled[option] else "options wrong"] += 1
                if real[option] != modelled[option]:
                    print(f"seed {seed}, {side.name}/{path}: {option} is {real[option]!r}, not {modelled[option]!r}")
        plain.append(write_plain(folder / f"plain-{side.name}", side, theirs))
    expected, found = reported(*plain), reported(folder / "old", folder / "new")
    counts["breaks found"] += len(expected & found)
    counts["safe files passed"] += len(set(paths.values()) - {path for path, _ in expected | found})
    for fault, changes in (("missed", expected - found), ("false alarms", found - expected)):
        counts[fault] += len(changes)
        for change in changes:
            print(f"seed {seed}, {fault}: {change}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    buf = shutil.which("buf", path=str(Path(sys.executable).parent)) or require("buf", "pip install buf-bin")
    counts = Counter()
    for seed in range(arguments.seed, arguments.seed + arguments.edits):
        with tempfile.TemporaryDirectory() as folder:
            try_seed(buf, Path(folder), seed, counts)
    faults = ("options wrong", "missed", "false alarms")
    print(
        ", ".join(f"{name}: {counts[name]}" for name in ("options equal", "breaks found", "safe files passed", *faults))
    )
    return any(counts[name] for name in faults)


if __name__ == "__main__":
    sys.exit(main())
