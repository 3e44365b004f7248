"""A check's report as SARIF."""

from learnt.base import sarif
from learnt.review.check.checking import Finding, Report


def as_sarif(report: Report) -> dict[str, object]:
    results = [_result(finding, "error") for finding in report.violations]
    return sarif.log(results + [_result(finding, "warning") for finding in report.warnings])


def _result(finding: Finding, level: sarif.Level) -> sarif.Result:
    rule = sarif.Rule(finding.lesson, finding.text, f"Guards against {finding.guard}.")
    return sarif.Result(rule, level, finding.text, finding.path, finding.line, finding.quote)
