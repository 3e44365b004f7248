"""Scripted QA checks: `model.on(CUE, checks(command_check(1, "./shop --total", "42")))`."""

from tests.rig.model import answers

CUE = "Write the QA checks"


def checks(*each):
    return answers(checks=each)


def command_check(criterion, command, *contains, exit_code=0, **fields):
    usual = {"kind": "command", "criterion": criterion, "command": command, "exit_code": exit_code}
    return usual | {"contains": contains} | fields


def request_check(criterion, path, *contains, status=200, **fields):
    return {
        "kind": "request",
        "criterion": criterion,
        "path": path,
        "status": status,
        "contains": contains,
    } | fields


def page_check(criterion, *steps, path="/"):
    return {"kind": "page", "criterion": criterion, "steps": [step("goto", value=path), *steps]}


def no_check(criterion, reason="It is a matter of taste."):
    return {"kind": "none", "criterion": criterion, "reason": reason}


def step(do, target="", value=""):
    return {"do": do, "target": target, "value": value}


def click(target):
    return step("click", target)


def sees(text, target=""):
    return step("expect_text", target, text)
