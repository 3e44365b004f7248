"""What a commit's subject says about its purpose."""

import re

from learnt.base.commits import Commit

CONVENTIONAL = re.compile(
    r"(?P<type>feat|fix|docs|style|refactor|perf|tests?|build|ci|chore|revert|deps|release)"
    r"(?:\((?P<scope>[^()]*)\))?!?: \S"
)
_FIX = re.compile(r"\b(?:bug|hot)?fix(?:e[sd])?\b|修复|修正", re.IGNORECASE | re.ASCII)
_REVERT = re.compile(r"revert(?:s|ed)?\b|回滚|回退", re.IGNORECASE | re.ASCII)
_FEATURE = re.compile(r"feat(?:ure)?[(!:]", re.IGNORECASE)
_RELEASE = re.compile(
    r"(?:\w+(?:\(\w+\))?: )?(?:(?:prepare|release|version|bump|for|the|to|发布)\W*)*v?\d+\.\d+\.\d+\S*$"
    r"|(?:\w+(?:\(\w+\))?: )?bump (?:the )?version\b|chore\(release\)|release: ",
    re.IGNORECASE,
)
_LONGEST_RELEASE = 100


def is_revert(commit: Commit) -> bool:
    return _REVERT.match(commit.subject) is not None


def is_fix(commit: Commit) -> bool:
    if typed := CONVENTIONAL.match(commit.subject):
        return typed["type"] == "fix"
    return _FIX.search(commit.subject) is not None and not is_revert(commit)


def is_feature(commit: Commit) -> bool:
    return _FEATURE.match(commit.subject) is not None


def is_release(commit: Commit) -> bool:
    return _RELEASE.match(commit.subject[:_LONGEST_RELEASE]) is not None
