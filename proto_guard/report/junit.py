"""JUnit XML: one test case for each finding."""

import re
from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from proto_guard.console import printable
from proto_guard.findings.finding import Finding, Verdict
from proto_guard.report.phrases import account, summary

_NOT_IN_XML = re.compile("[\ufffe\uffff]")  # `printable` has dealt with the rest


def render(verdict: Verdict) -> str:
    totals = {
        "name": "proto-guard",
        "tests": str(len(verdict.findings) + len(verdict.unjudged) or 1),
        "failures": str(sum(map(verdict.blocks, verdict.findings)) + len(verdict.unjudged) * verdict.blocks_unjudged),
        "errors": "0",
        "time": "0",
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals, skipped=str(sum(it.waived is not None for it in verdict.findings)))
    seen: Counter[tuple[str, str]] = Counter()
    for finding in verdict.findings:
        name = " ".join(filter(None, (finding.rule, finding.symbol, finding.change)))
        seen[finding.path, name] += 1
        repeat = seen[finding.path, name]  # viewers show only one case of a name
        suite.append(_case(finding, f"{name} ({repeat})" if repeat > 1 else name, verdict.blocks(finding)))
    for path in verdict.unjudged:
        case = SubElement(suite, "testcase", classname=_text(path), name="not checked", file=_text(path), time="0")
        if verdict.blocks_unjudged:
            SubElement(case, "failure", message="this changed file was not checked")
    if not len(suite):  # some CI servers fail a report that holds no test
        SubElement(suite, "testcase", classname="proto-guard", name="no breaking changes", time="0")
    SubElement(suite, "system-out").text = _text(summary(verdict), *verdict.hints)
    SubElement(suite, "system-err").text = _text(*dict.fromkeys(verdict.notices))
    indent(root)
    # Character references keep the file right when a shell saves it in a legacy encoding.
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "us-ascii").decode()}\n'


def _case(finding: Finding, name: str, blocks: bool) -> Element:
    case = Element("testcase", classname=_text(finding.path), name=_text(name), file=_text(finding.path), time="0")
    if finding.line:
        case.set("line", str(finding.line))
    if finding.waived is not None:
        SubElement(case, "skipped", message=_text(f"waived: {finding.waived}"))
    if blocks:
        body = SubElement(case, "failure", type=finding.rule, message=_text(finding.headline))
    else:
        body = SubElement(case, "system-out")
    body.text = _text(*account(finding, blocks))
    return case


def _text(*lines: str) -> str:
    return _NOT_IN_XML.sub(lambda found: f"\\u{ord(found[0]):x}", "\n".join(map(printable, lines)))
