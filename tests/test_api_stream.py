"""Server-sent events."""

import json
import subprocess

import pytest

from tests.rig.session import perform

pytestmark = pytest.mark.usefixtures("here")


def saying(text):
    return lambda event: text in json.dumps(event["data"])


def test_it_carries_what_any_process_writes_and_resumes_without_a_gap(world, server):
    world.focusa("frame", "push", "Before")
    stream = server.stream()
    world.focusa("state", "add", "note", "one")
    (first,) = stream.events_until(saying("one"))
    assert (first["kind"], first["version"]) == ("EntryAdded", 3)
    stream.close()
    for text in ("two", "three"):
        world.focusa("state", "add", "note", text)
    resumed = server.stream(headers={"Last-Event-ID": stream.last_id})
    assert [event["version"] for event in resumed.events_until(saying("three"))] == [4, 5]
    assert len(server.stream("after=0").events_until(saying("three"))) == 5
    assert server.get("events/stream", headers={"Last-Event-ID": "x"}).code == "invalid_request"


def test_it_keeps_to_its_project_and_thread_and_tells_of_other_changes(world, server):
    world.focusa("thread", "new", "mine")
    of_project, of_thread = server.stream(), server.stream("thread=mine")
    world.focusa("frame", "push", "Another project", cwd=world.tmp)
    world.focusa("thread", "new", "other")
    world.focusa("frame", "push", "Last", "--thread", "mine")
    kinds = [event["kind"] for event in of_project.events_until(saying("Last"))]
    assert kinds == ["ThreadStarted", "ThreadRenamed", "ThreadUsed", "FramePushed"]
    assert len(of_thread.events_until(saying("Last"))) == 1
    stream = server.stream()
    world.focusa("memory", "add", "use pnpm")
    assert stream.message() == ("changed", {})


def test_a_reader_that_stops_reading_holds_up_nobody_and_misses_nothing(world, server):
    world.focusa("frame", "push", "Work")
    stalled, lively = server.stream(), server.stream()
    for number in range(2500):  # more than the sockets' buffers hold
        perform(world.project, "state add", slot="focus", text=f"{number} {'é' * 1900}")
    server.submit("state.add", slot="note", text="the end")
    expected = list(range(3, 2504))
    assert [event["version"] for event in lively.events_until(saying("the end"))] == expected
    assert [event["version"] for event in stalled.events_until(saying("the end"))] == expected


@pytest.mark.parametrize("remote", [False, True])
def test_the_command_line_follows_the_log(world, server, remote):
    world.focusa("frame", "push", "Before")
    command = ["focusa", "events", "stream", "--after", "1", "--json"]
    env = world.env | (server.env if remote else {})
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as follower:
        assert json.loads(follower.stdout.readline())["data"]["title"] == "Before"
        world.focusa("frame", "push", "After")
        assert json.loads(follower.stdout.readline())["data"]["title"] == "After"
        follower.terminate()
