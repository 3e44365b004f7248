import json
from datetime import timedelta

import pytest

from learnt.base.clock import now, parse_since
from learnt.continuity.timeline import Timeline
from learnt.store import layout, projects
from tests.support.driver import logged, stored_bytes


@pytest.fixture
def project(repo):
    return projects.resolve(repo)


def add(learnt, skill, event="completed", **fields):
    return learnt("timeline", "add", json.dumps({"skill": skill, "event": event, **fields}))


def shown(learnt, *options):
    return learnt("timeline", *options)["activities"]


def test_a_gstack_pair_is_one_activity(learnt):
    add(learnt, "review", "started", branch="feat/税", session="7-1")
    add(learnt, "review", branch="feat/税", session="7-1", outcome="success", duration_s="42", reviewer="b")

    [activity] = shown(learnt)

    assert (activity["branch"], activity["outcome"], activity["seconds"]) == ("feat/税", "success", 42)
    assert activity["details"] == {"reviewer": "b"}
    assert "review  success  42 s  feat/税" in learnt.run("timeline").out


def test_filters_keep_the_latest_that_fit(learnt):
    add(learnt, "plan", ts=(now() - timedelta(days=9)).isoformat())
    add(learnt, "qa", branch="other")
    add(learnt, "ship")

    assert [each["skill"] for each in shown(learnt, "--since", "7 days ago")] == ["qa", "ship"]
    assert [each["skill"] for each in shown(learnt, "--branch", "main")] == ["plan", "ship"]
    assert [each["skill"] for each in shown(learnt, "--limit", "1")] == ["ship"]


def test_old_unpaired_and_damaged_rows_cost_only_themselves(learnt, project):
    add(learnt, "ship", "started")
    rows = [
        '{"skill": "qa", "event": "completed", "ts": "2026-01-02T03:04:05", "duration_s": "soon"}',
        '{"v": 1, "skill": "qa", "event": "started", "ts": "2026-01-01T00:00:00"}',
        '{"skill": "never", "ts": "0001-01-01T00:00:00Z"}',
        '{"skill": "lint", "ts": "1970-01-01T00:00:00Z", "duration_s": 1e30, "session": 12}',
        '{"skill": "torn", "ev',
        '["no", "object"]',
    ]
    with (project.folder / layout.TIMELINE).open("a") as file:
        file.write("\r\n".join(rows))

    assert [(each["skill"], bool(each["ended"])) for each in shown(learnt)] == [
        ("lint", True),
        ("qa", True),
        ("ship", False),
    ]
    assert learnt.run("timeline").code == 0


@pytest.mark.parametrize("row", ["{", "[]", '{"skill": "qa"}', '{"skill": "qa", "event": "x", "ts": "then"}'])
def test_a_bad_row_is_refused(learnt, row):
    done = learnt.run("timeline", "add", row)

    assert (done.code, done.err.count("\n")) == (1, 1)
    assert not shown(learnt)


def test_secrets_in_a_row_are_not_stored(learnt):
    token = "ghp_" + "a1B2c3D4e5" * 4
    add(learnt, "ship", outcome=f"failed with {token}", env={"password": "Tr0ub4dor&3xyz"})

    assert token.encode() not in stored_bytes()
    assert b"Tr0ub4dor" not in stored_bytes()


def test_a_span_records_how_the_work_ended(project):
    timeline = Timeline(project)
    with timeline.span("health", branch="main") as span:
        span.outcome = "passed"
    with pytest.raises(KeyboardInterrupt), timeline.span("review", branch="main"):
        raise KeyboardInterrupt

    assert [each.outcome for each in timeline.activities()] == ["passed", "interrupted"]


def test_work_goes_on_when_the_timeline_cannot_be_written(project):
    (project.folder / layout.TIMELINE).mkdir(parents=True)

    with Timeline(project).span("health", branch="main"):
        pass

    assert "timeline" in logged()


@pytest.mark.parametrize(
    ("text", "hours"), [("2h", 2), ("1 day", 24), ("2 weeks ago", 336), ("3.days.ago", 72), ("60 mins", 1)]
)
def test_since_takes_what_people_write(text, hours):
    assert round((now() - parse_since(text)) / timedelta(hours=1)) == hours


@pytest.mark.parametrize("text", ["soon", "3 fortnights", "99999y", "2026-13-01"])
def test_a_since_that_is_no_time_is_wrong_usage(learnt, text):
    assert learnt.run("timeline", "--since", text).code == 2


def test_a_duration_counted_from_1970_gives_way_to_the_time_that_passed(learnt):
    began = now() - timedelta(hours=1)
    add(learnt, "qa", "started", ts=began.isoformat())
    add(learnt, "qa", ts=(began + timedelta(seconds=90)).isoformat(), duration_s="1790000000")

    assert [each["seconds"] for each in shown(learnt)] == [90]


@pytest.mark.parametrize("nothing", [None, ""])
def test_an_empty_time_or_branch_is_like_a_missing_one(learnt, nothing):
    add(learnt, "qa", ts=nothing, branch=nothing)

    assert [each["branch"] for each in shown(learnt, "--since", "1h")] == ["main"]


def test_a_row_from_the_future_is_refused(learnt):
    row = {"skill": "review", "event": "completed", "ts": (now() + timedelta(days=2)).isoformat()}

    assert "in the future" in learnt.run("timeline", "add", json.dumps(row)).err
    assert shown(learnt) == []
