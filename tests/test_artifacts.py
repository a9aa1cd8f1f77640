"""Long tool output: stored whole, previewed with care, and collected only when asked."""

import json
import os
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from focusa_wrap.context import preview
from focusa_wrap.core import artifacts
from focusa_wrap.core import events as ev
from focusa_wrap.core.errors import Invalid
from tests.rig.session import Session, perform

LOG = [f"2027-01-02 10:00:{n % 60:02} INFO worker {n} done" for n in range(500)]
STORED = ev.ArtifactRegistered("abc", "log", "make", 20_000, "abc", request="make")


def run(session, command, lines, **result):
    """What the model gets instead of the output, if anything."""
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    call |= {"tool_response": {"stdout": "\n".join(lines), **result}}
    payload = session.payload("PostToolUse", tool_use_id=session.log.next_call(), **call)
    answer = json.loads(session.engine.answer(payload) or "{}")
    return answer.get("hookSpecificOutput", {}).get("updatedToolOutput", {}).get("stdout")


def listed(session):
    return session.do("artifact list")["artifacts"]


def test_only_output_over_800_tokens_becomes_an_artifact(session):
    run(session, "a", ["x" * 3200])
    run(session, "b", ["é" * 1601])
    (artifact,) = listed(session)
    assert (artifact["label"], artifact["size"]) == ("b", 3202)
    assert Path(artifact["path"]).read_text() == "é" * 1601
    assert Path(artifact["path"]).stat().st_mode & 0o777 == 0o600


def test_each_kind_is_told_apart(session):
    long = "\n".join(LOG)
    run(session, "make", LOG)
    run(session, "git diff", ["diff --git a/x b/x", *LOG])
    run(session, "curl api", [json.dumps({"rows": LOG})])
    run(session, "cat notes.txt", ["notes", *LOG])
    run(session, "dump", ["\0", *LOG])
    session.tool("WebFetch", {"url": "https://example.com"}, result={"result": f"page {long}"})
    session.tool("Task", {"prompt": "look"}, result={"content": [{"text": f"report {long}"}]})
    kinds = ["log", "diff", "json", "file_snapshot", "other", "url", "text"]
    assert [artifact["kind"] for artifact in listed(session)] == kinds


@pytest.mark.parametrize(
    "command",
    [
        "cat build.log",
        "sed -n '1,500p' a.py",
        "nl -ba a.py | sed -n 1,400p",
        "cd src && head -500 x",
        "git -C app show HEAD:x",
        "git log -p",
        "git diff",
        "rg -n worker",
        "find . -name '*.txt' | xargs cat",
        "for f in *; do /bin/cat $f; done",
        "bash -c 'tail -n 500 x'",
        "python -c 'print(open(\"x\").read())'",
        "jq . data.json",
        "make | sed -n 20,280p",
        "column -t users.csv",
        "./filter < input",
        "focusa rehydrate 0123456789",
    ],
)
def test_what_may_be_a_files_text_is_never_replaced(session, command):
    assert run(session, command, LOG) is None


@pytest.mark.parametrize("command", ["make test", "npm test 2>&1", "rg --files", "ls -R"])
def test_a_log_or_a_listing_is(session, command):
    assert LOG[-1] in run(session, command, LOG)


@pytest.mark.parametrize(
    "lines",
    [
        Path(preview.__file__).read_text().split("\n") * 2,
        [
            f"{word} is how the team would like all of this to be done"
            for word in map(
                "".join, zip("abcdefghijklmnopqrst" * 15, "uvwxyzabcdefg" * 30, strict=False)
            )
        ],
        [*LOG, "@@ -1,2 +1,2 @@", *LOG],
        [f"ERROR case {n} broke" for n in range(900)],
        [json.dumps({"rows": LOG})],
    ],
    ids=["code", "prose", "a diff inside", "errors alone", "one line"],
)
def test_doubtful_content_passes_whole(session, lines):
    assert run(session, "./tool", lines) is None


def test_a_handle_is_on_disk_by_the_time_it_is_shown(session):
    handle = re.search(r"\[HANDLE:log:(\w+)", run(session, "make", LOG))[1]
    thread = session.engine.store.directory.session(session.log.id).thread
    assert perform(session.project, "rehydrate", thread, id=handle)["content"] == "\n".join(LOG)


def test_previews_can_be_switched_off(project):
    session = Session(project, artifacts_previews=False)
    assert run(session, "make", LOG) is None
    assert len(listed(session)) == 1
    session.close()


_ERRORS = [
    "FAILED test_a",
    "x.c:3: error: no",
    "panic: nil",
    "npm ERR! code 1",
    "  ✗ adds",
    "构建失败",
]


@given(st.dictionaries(st.integers(0, 499), st.sampled_from(_ERRORS), max_size=12), st.booleans())
def test_a_preview_has_original_lines_every_error_and_a_true_count(errors, crlf):
    lines = [errors.get(n, line) + "\r" * crlf for n, line in enumerate(LOG)]
    opening, _, *body = preview.replacement(STORED, "\n".join(lines) + "\n", "/x", ()).split("\n")
    rebuilt, left_out = [], 0
    for line in body:
        gap = re.fullmatch(r"\[… lines (\d+):(\d+) left out\]", line)
        hidden = lines[int(gap[1]) - 1 : int(gap[2])] if gap else []
        rebuilt += hidden or [line]
        left_out += len(hidden)
    assert rebuilt == lines
    assert f" {left_out} are left out" in opening
    assert {lines[n] for n in errors} | {lines[0], lines[-1]} <= set(body)


@pytest.mark.parametrize(
    "report",
    [
        [
            "#8 3.1 Traceback (most recent call last):",
            "#8 3.1   in setup",
            "#8 3.1     go()",
            "Boom",
        ],
        [
            "● totals › adds",
            "",
            "  - Expected  - 1",
            "",
            '  -   "total": 100,',
            "",
            "  12 | sum(a)",
        ],
        [
            "WARNING: DATA RACE",
            "Write at 0xc0 by goroutine 7:",
            "  put()",
            "",
            "Previous read:",
            "  get()",
        ],
        ["alpha.ts", "  1:1  error  no-var", "", "beta.ts", "  1:1  error  no-var", "", "done"],
        ["TypeError: x", *(f"\x1b[90m    at frame{n} (x)\x1b[39m" for n in range(30))],
        ["connect ECONNRESET 10.0.0.7"],
        ['10.0.0.7 "GET /pay HTTP/1.1" 502 17'],
    ],
    ids=["docker", "jest", "go", "eslint", "node", "errno", "http"],
)
def test_the_whole_report_of_a_failure_stays(session, report):
    assert "\n".join(report) in run(session, "make", [*LOG, *report, *LOG])


def test_a_match_in_one_huge_line_is_shown_with_its_surroundings(session):
    run(
        session,
        "curl api",
        [json.dumps([{"name": f"é{n}"} for n in range(9000)], ensure_ascii=False)],
    )
    handle = listed(session)[0]["id"]
    assert 100 < len(found := session.do("rehydrate", id=handle, grep="é4567")["content"]) < 500
    assert "é4567" in found
    assert session.do("rehydrate", id=handle, max_tokens=3)["content"] == '[{"name": "'


def test_parts_of_one_file_are_not_versions_of_it(session):
    for offset in (1, 101, 201):
        content = {"file": {"content": "\n".join(LOG[offset : offset + 100])}}
        session.tool("Read", {"file_path": "big.txt", "offset": offset}, result=content)
    assert session.do("memory consolidate")["summaries"] == []


def test_rehydrate_by_lines_pattern_and_size(session):
    run(session, "make", LOG)
    handle = listed(session)[0]["id"]

    def content(**options):
        return session.do("rehydrate", id=f'[HANDLE:log:{handle} "make"]', **options)["content"]

    assert content() == "\n".join(LOG)
    assert content(lines="2:3") == f"{LOG[1]}\n{LOG[2]}\n"
    assert content(lines="500:") == content(lines="500") == LOG[-1]
    assert content(grep=r"worker 4\d done$", lines=":42") == f"41:{LOG[40]}\n42:{LOG[41]}\n"
    cut = session.do("rehydrate", id=handle, max_tokens=20)
    assert (cut["content"], cut["truncated"]) == (f"{LOG[0]}\n{LOG[1]}\n", True)
    offset = int(re.search(r"offset (\d+)", cut["note"])[1])
    assert cut["content"] + content(offset=offset) == "\n".join(LOG)
    for options in ({"lines": "9:3"}, {"lines": "0:2"}, {"lines": "x"}, {"grep": "("}):
        with pytest.raises(Invalid, match="--"):
            content(**options)
    assert listed(session)[0]["reads"] == 7


def test_a_file_comes_back_byte_for_byte(world):
    content = b"\xef\xbb\xbfa\r\n\xff\x00\x1b[31m" + bytes(range(256))
    (world.project / "raw.bin").write_bytes(content)
    handle = world.focusa("artifact", "add", "raw.bin").strip()
    world.run("sh", "-c", 'focusa rehydrate "$0" > back', handle)
    assert (world.project / "back").read_bytes() == content
    piped = world.json("artifact", "add", "-", "--label", "piped", stdin="from a pipe")
    assert world.focusa("rehydrate", piped["id"]) == "from a pipe"


def test_a_saved_output_is_read_only_from_the_harnesss_own_folder(session, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    own = tmp_path / "claude/projects/p/s/tool-results/a.txt"
    own.parent.mkdir(parents=True)
    own.write_bytes("\n".join(LOG).encode() + b"\xff")
    (tmp_path / "private").write_text("not the tool's")
    own.with_name("b.txt").symlink_to(tmp_path / "private")
    for name in ("a.txt", "b.txt"):
        run(session, name[0], LOG[:100], persistedOutputPath=str(own.with_name(name)))
    whole, part = listed(session)
    assert (Path(whole["path"]).read_bytes(), whole["cut"]) == (own.read_bytes(), False)
    assert (Path(part["path"]).read_text(), part["cut"]) == ("\n".join(LOG[:100]), True)


def test_collection_skips_pins_the_users_words_and_what_a_fork_holds(session):
    session.turn("A long paste. " * 100)
    run(session, "shared", LOG[:200])
    fork = session.do("thread fork")["id"]
    for name in ("pinned", "loose"):
        run(session, name, [f"{name}_word", *LOG[:200]])
    paste, shared, pinned, loose = listed(session)
    point = session.do("thread save")["at"]
    session.do("artifact pin", id=pinned["id"])
    assert session.do("artifact gc")["collected"] == []
    planned = session.do("artifact gc", older_than="0s", dry_run=True)["collected"]
    assert session.do("recall", query="loose_word")["hits"]
    assert (
        session.do("artifact gc", older_than="0s")["collected"]
        == planned
        == [shared["id"], loose["id"]]
    )
    assert [os.path.exists(a["path"]) for a in (paste, shared, pinned, loose)] == [True] * 3 + [
        False
    ]
    assert session.do("recall", query="loose_word")["hits"] == []
    with pytest.raises(Invalid, match="artifact gc"):
        session.do("rehydrate", id=loose["id"])
    assert perform(session.project, "rehydrate", fork, id=shared["id"])["content"]
    assert '"pinned"] (pinned by the user)' in session.compact()
    session.do("thread fork", at=point)  # it must not claim what is gone: the fixture verifies


@pytest.mark.parametrize("profile", ["balanced", "systematizer"])
def test_consolidation_supersedes_old_versions_unless_it_pins_them(session, profile):
    for version in range(3):
        run(session, "make", [f"build_{version}", *LOG[:200]])
    session.do("recall-mode set", profile=profile)
    assert session.do("memory consolidate")["summaries"] == ["make: 3 versions, turns 0 to 0"]
    kept = profile == "systematizer"
    exact = [h for h in session.do("recall", query="build_0")["hits"] if h["match"] == "exact"]
    assert bool(exact) == kept
    assert session.do("recall", query="build_0", all=True)["hits"][0]["match"] == "exact"
    assert len(session.do("artifact gc")["collected"]) == (0 if kept else 2)
    assert session.do("memory consolidate")["summaries"] == []


def test_past_the_quota_the_oldest_pins_are_released():
    records = [ev.Record(STORED._replace(id=str(n)), n) for n in range(artifacts.PIN_QUOTA + 3)]
    for _ in range(2):
        events = artifacts.consolidation(artifacts.catalog({}, records).values(), lossless=True)
        records += [ev.Record(event, 0) for event in events]
        records.append(ev.Record(STORED._replace(id=f"new {len(records)}"), 0))
    held = [a.held for a in artifacts.catalog({}, records).values()]
    assert held == [False] * 3 + [True] * 10_000 + [False] * 2
