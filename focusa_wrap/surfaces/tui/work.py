"""The views of the work itself. Lists are newest first, so that what arrives is seen."""

import json
import time
from operator import itemgetter

from focusa_wrap.surfaces.text.history import size
from focusa_wrap.surfaces.tui.rows import Page, Read, Row, Tone, counted, section

_SLOTS = {
    "intent": "Goal",
    "constraints": "Rules",
    "current_focus": "Now",
    "next_steps": "Next steps",
    "decisions": "Decisions",
    "open_questions": "Open questions",
    "failures": "Failures",
    "recent_results": "Results",
    "notes": "Notes",
    "artifacts": "Files",
}


def clock(at: float) -> str:
    return time.strftime("%H:%M" if time.time() - at < 86_400 else "%b %d", time.localtime(at))


def state(read: Read, limit: int) -> Page:
    shown, rows = read("state show"), list[Row]()
    if not shown["frame"]:
        return Page()
    for slot, heading in _SLOTS.items():
        entries = shown["slots"][slot]
        opening = any(entry["origin"] == "opening" for entry in entries)
        rows += section(
            "First request" if opening else heading,
            [
                Row(
                    entry["id"],
                    entry["text"],
                    "pinned" * entry["pinned"]
                    or entry["origin" if slot == "artifacts" else "source"],
                    "warn" if slot == "failures" else "",
                    ("state explain", {"id": entry["id"]}),
                )
                for entry in entries
            ],
        )
    gone = [Row(old["id"], old["text"], old["why"], "dim") for old in shown["no_longer_applies"]]
    declared = (
        [f"The agent is at: {shown['focus']['now']}"] if (shown["focus"] or {}).get("now") else []
    )
    summary = [shown["frame"]["title"], *declared]
    return Page(summary, rows + section("No longer applies", gone))


def stack(read: Read, limit: int) -> Page:
    frames, status, rows = read("frame list")["frames"], read("status"), list[Row]()
    depths: dict[str | None, int] = {}
    for frame in frames:
        depths[frame["id"]] = depth = depths.get(frame["parent"], -1) + 1
        title = "  " * min(depth - 1, 8) + "└ " * bool(depth) + frame["title"]
        goal = f"\nGoal: {frame['goal']}" if frame["goal"] else ""
        note = "automatic" * frame["automatic"] or frame["reason"] or frame["status"]
        tones: dict[str, Tone] = {"active": "strong", "paused": "", "completed": "dim"}
        rows.append(Row(frame["id"], title + goal, note.replace("_", " "), tones[frame["status"]]))
    waiting = [
        Row(p["id"], p["summary"], p["source"], "warn") for p in read("proposal list")["proposals"]
    ]
    tasks = [
        Row("", f"{task['id']}  {task['title']}", task["status"].replace("_", " "))
        for task in reversed(read("task list", limit=limit)["tasks"])
    ]
    summary = [
        f"{counted(status['turns'], 'turn')} and {counted(status['compactions'], 'compaction')}"
        f" in {counted(len(frames), 'frame')}.",
        f"Goal: {status['goal'] or 'none declared; `focusa frame push TITLE` declares one.'}",
    ]
    rows = section("Frames", rows) + section("Waiting for your word", waiting)
    return Page(summary, rows + section("The project's tasks", tasks)) if frames else Page()


def lineage(read: Read, limit: int) -> Page:
    found, rows, later = read("lineage tree", limit=limit), list[Row](), ""
    number = read("status")["compactions"]
    for node in reversed(found["nodes"]):
        row = Row(node["id"], node["text"], opens=("lineage node", {"node": node["id"]}))
        row = row._replace(diff=("state diff", {"old": node["id"], "new": later}))
        if node["type"] == "summary":
            carried = ("compact show", {"number": str(number)})
            row, number = (
                row._replace(text=f"── {row.text} ──", tone="warn", opens=carried),
                number - 1,
            )
        elif not node["live"]:
            row = row._replace(note="abandoned", tone="dim")
        elif node["status"] != "answered":
            row = row._replace(note=node["status"])
        rows.append(row)
        later = str(node["version"] - 1)
    summary = f"{counted(found['total'], 'node')}. Enter on a compaction shows what it carried."
    return Page([summary], rows, bool(found["next_cursor"])) if rows else Page()


def references(read: Read, limit: int) -> Page:
    found = read("artifact list", limit=limit)
    rows = [
        Row(
            each["id"],
            each["label"],
            f"{'pinned' if each['pinned'] else each['kind']} {size(each['size']):>8}",
            opens=("artifact show", {"id": each["id"]}),
        )
        for each in reversed(found["artifacts"])
    ]
    spared = f" Previews spared the model {size(found['bytes_saved'])}." * bool(
        found["bytes_saved"]
    )
    summary = f"{counted(found['count'], 'stored output')}, {size(found['bytes'])}.{spared}"
    return Page([summary], rows, bool(found["next_cursor"])) if rows else Page()


def gate(read: Read, limit: int) -> Page:
    found, threshold = itemgetter("candidates", "threshold")(read("gate scores"))
    rows = [
        Row(
            each["id"],
            each["label"],
            f"{'pinned' if each['pinned'] else each['state']} {each['pressure']:.2f}",
            "warn" if each["state"] == "surfaced" else "" if each["state"] == "latent" else "dim",
            ("gate explain", {"id": each["id"]}),
        )
        for each in found
    ]
    surfaced = sum(each["state"] == "surfaced" for each in found)
    summary = (
        f"{surfaced} of {counted(len(found), 'candidate')} at a pressure of {threshold} or more."
    )
    return Page([summary], rows) if rows else Page()


def intuition(read: Read, limit: int) -> Page:
    found = read("intuition signals", limit=limit)
    patterns = [
        Row(
            p["candidate"],
            p["summary"],
            f"{p['times']} times",
            "warn",
            ("gate explain", {"id": p["candidate"]}),
        )
        for p in read("intuition patterns")["patterns"]
    ]
    signals = [
        Row(clock(s["at"]), s["summary"], "".join(s["kinds"][-1:]).replace("_", " ") or "counted")
        for s in reversed(found["signals"])
    ]
    rows = section("Patterns", patterns) + section("Signals", signals)
    summary = "What Focusa noticed. It only ever advises the gate."
    return Page([summary], rows, bool(found["next_cursor"])) if rows else Page()


def _gist(data: object) -> str:
    """An event's own words, without the names of its fields."""
    if isinstance(data, dict):
        words = data.get("text") or data.get("summary") or data.get("reply")
        return words or " ".join(map(_gist, data.values()))
    return data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)


def events(read: Read, limit: int) -> Page:
    found = read("events", limit=limit)
    rows = [
        Row(
            str(version := event["version"]),
            f"{event['kind']:<18} {_gist(event['data'])}",
            clock(event["at"]),
            opens=("events", {"event": str(version)}),
            diff=("state diff", {"old": str(version - 1), "new": str(version)}),
        )
        for event in reversed(found["events"])
    ]
    summary = f"{counted(found['total'], 'event')}. Replaying them gives the state."
    return Page([summary], rows, bool(found["next_cursor"])) if rows else Page()
