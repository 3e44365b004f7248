import json
import os
import shutil
from functools import partial

from tests.support.driver import store
from tests.support.faults import finish, start

WRITERS = 32


def test_32_processes_that_make_a_store_at_once_lose_nothing(learnt):
    def write(number):
        learnt("add", json.dumps({"type": "tool", "key": f"k{number}", "insight": f"Fact {number}"}))
        learnt("timeline", "add", json.dumps({"skill": f"skill{number}", "event": "completed"}))
        learnt("checkpoint", "save", "One title", "--summary", f"Part {number}")

    def write_with_the_others(number):
        os.close(opener)
        os.read(gate, 1)
        write(number)

    write(0)  # so that everything is imported once, for all of them
    shutil.rmtree(store())
    gate, opener = os.pipe()
    writers = [start(partial(write_with_the_others, number)) for number in range(WRITERS)]
    os.close(opener)
    os.close(gate)

    assert [finish(writer) for writer in writers] == [0] * WRITERS
    assert set(learnt.texts()) == {f"Fact {number}" for number in range(WRITERS)}
    timeline = json.dumps(learnt("timeline", "--limit", 200))
    assert [number for number in range(WRITERS) if f'"skill{number}"' not in timeline] == []
    saved = learnt("checkpoint", "list")["checkpoints"]
    assert sorted(each["summary"] for each in saved) == sorted(f"Part {n}" for n in range(WRITERS))
    assert learnt("status")["warnings"] == []
