"""A report as SARIF 2.1.0. It has only the open findings: a host closes those that it misses."""

import json
import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from bob_tui import __version__
from bob_tui.cli.reports.markdown import explanation, inline
from bob_tui.cli.reports.outline import by_reviewer, open_findings, problems, title_of
from bob_tui.core.reviews import Finding, ReviewReport, Skipped
from bob_tui.core.sanitise import clean, one_line

Node = dict[str, Any]

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_ROOT = "SRCROOT"
_LEVELS = {"error": "error", "warning": "warning", "info": "note"}
_LINK_OR_ESCAPE = re.compile(r"\]\(|\\[][\\]")


def as_sarif(report: ReviewReport, root: Path) -> str:
    rules = {_rule_id(name): _rule(name) for name in by_reviewer(report)}
    driver = {"name": "BOB", "version": __version__, "rules": list(rules.values())}
    notifications = [{"level": "error", "message": _message(one_line(p))} for p in problems(report)]
    invocation = {
        "executionSuccessful": not notifications,
        "toolExecutionNotifications": [*notifications, *map(_skip_note, report.skipped)],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "originalUriBaseIds": {_ROOT: {"uri": root.as_uri().removesuffix("/") + "/"}},
        "artifacts": [{"location": _file(p), "roles": ["analysisTarget"]} for p in report.reviewed],
        "results": [_result(finding) for finding in open_findings(report)],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _rule_id(reviewer: str) -> str:
    return quote("-".join(one_line(reviewer).casefold().split()), safe="")


def _rule(reviewer: str) -> Node:
    name = one_line(reviewer)
    return {
        "id": _rule_id(reviewer),
        "shortDescription": _message(f"{name} review"),
        "fullDescription": _message(f"A fault that BOB's {name} reviewer has reported."),
        "help": {"text": "A language model wrote this finding, so check it against the code."},
    }


def _result(finding: Finding) -> Node:
    title, fix = title_of(finding), clean(finding.suggestion).strip()
    text = "\n\n".join(filter(None, (title, clean(finding.detail).strip(), fix and f"Fix: {fix}")))
    markdown = "\n\n".join(
        (f"**{finding.severity.title()}:** {inline(title)}", *explanation(finding))
    )
    # GitHub requires a line, so a finding about a whole file gets the first.
    place = {"artifactLocation": _file(finding.file), "region": {"startLine": finding.line or 1}}
    return {
        "ruleId": _rule_id(finding.agent),
        "level": _LEVELS[finding.severity],
        "message": _message(text) | {"markdown": _without_placeholders(markdown)},
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"bobFindingId/v1": finding.id},
    }


def _skip_note(skipped: Skipped) -> Node:
    return {
        "level": "note",
        "message": _message(one_line(f"Skipped {skipped.path}: {skipped.reason}")),
        "locations": [{"physicalLocation": {"artifactLocation": _file(skipped.path)}}],
    }


def _file(path: str) -> Node:
    return {"uri": quote(os.fsencode(path)), "uriBaseId": _ROOT}


def _message(text: str) -> Node:
    """Even in plain text, SARIF reads [a](b) as a link."""
    if _LINK_OR_ESCAPE.search(text):
        text = re.sub(r"[][\\]", r"\\\g<0>", text)
    return {"text": _without_placeholders(text)}


def _without_placeholders(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
