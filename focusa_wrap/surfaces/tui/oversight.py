"""The views of what the work cost, and of who may do what."""

from focusa_wrap.surfaces import text
from focusa_wrap.surfaces.text.evidence import FIGURES, figure, sparkline
from focusa_wrap.surfaces.tui.rows import Page, Read, Row, counted, section
from focusa_wrap.surfaces.tui.work import clock

_TOKENS = "{input_tokens:,} tokens in, {output_tokens:,} out, in {responses:,} responses."


def _gauge(name: str, share: float | None, note: str) -> Row:
    return Row("", name.replace("_", " "), note, share=share)


def _sessions(read: Read, with_constitution: bool = False) -> list[Row]:
    return [
        Row(
            "",
            f"{each['harness']}  {each['session'][:13]}  since {clock(each['started'])}",
            (each["constitution"] or "none")
            if with_constitution
            else each["role"]
            if each["live"]
            else "ended",
        )
        for each in reversed(read("attachment list")["attachments"])
    ]


def constitution(read: Read, limit: int) -> Page:
    found = read("constitution versions")
    agent, active = found["agent"], next((v for v in found["versions"] if v["active"]), None)
    principles = [
        Row(f"{n}.", line) for n, line in enumerate(active["principles"] if active else (), 1)
    ]
    versions = [
        Row(
            each["version"],
            f"{counted(len(each['principles']), 'principle')}, by the {each['author']}",
            "active" * each["active"],
            opens=("constitution show", {"version": each["version"]}),
            diff=(
                "constitution diff",
                {
                    "old": each["base"] or each["version"],
                    "new": each["version"] * bool(each["base"]),
                },
            ),
        )
        for each in reversed(found["versions"])
    ]
    rules = [Row(rule["id"], rule["text"]) for rule in read("status")["constraints"]]
    summary = [
        f"{agent} has no constitution yet.",
        "`focusa constitution propose --add TEXT` drafts one.",
    ]
    return Page(
        [f"New sessions of {agent} get {active['version']}."] if active else summary,
        section("Principles", principles)
        + section("Versions", versions)
        + section("Your rules, which outrank it", rules)
        + section("What each session began with", _sessions(read, with_constitution=True)),
    )


def autonomy(read: Read, limit: int) -> Page:
    status, why = read("autonomy status"), read("autonomy explain", limit=limit)
    index = f"Index: {figure(status['index'], '.0f')}"
    index += f", with {status['confidence']} confidence" * (status["index"] is not None)
    passes = (
        f"may pass: {', '.join(status['passes'])}"
        if status["level"]
        else "each proposal waits for you"
    )
    summary = [f"{status['agent']} is at level {status['level']}: {passes}.", f"{index}."]
    ladder = [
        Row(
            "",
            f"level {each['level']}, index {each['index']}+\nPasses: {', '.join(each['passes'])}",
            f"{status['samples']} of {each['samples']} tasks",
            share=status["samples"] / each["samples"],
        )
        for each in status["levels"]
    ]
    gauges = [
        _gauge(part["name"], part["value"], figure(part["value"], missing="no evidence"))
        for part in why["parts"]
        if status["samples"]
    ]
    tasks = [
        Row("", cite["what"], opens=("events", {"event": f"{cite['thread']}:{cite['version']}"}))
        for cite in reversed(why["citations"])
    ]
    left_out = Row("", "closed with an unknown outcome, so left out", str(status["unknown"]), "dim")
    tasks += [left_out] * bool(status["unknown"])
    ledger = [
        Row(
            "",
            f"{each['agent']} {each['what']}" + f", level {each.get('level')}" * ("level" in each),
            clock(each["at"]),
        )
        for each in reversed(read("autonomy ledger", limit=limit)["entries"])
    ]
    rows = section("Evidence", gauges) + section("Grants", ledger)
    rows += section("What each level takes", ladder) + section("Tasks", tasks)
    return Page(summary, rows, bool(why["next_cursor"]))


def metrics(read: Read, limit: int) -> Page:
    cost, friction, tools = read("metrics show"), read("friction show"), read("usage")["tools"]
    if not (cost["responses"] or friction["interactions"] or tools):
        return Page()
    summary = ["No response here has reported its tokens."]
    if sizes := cost["context_sizes"]:
        summary = [_TOKENS.format_map(cost)]
        summary.append(
            f"{sparkline(sizes[:: 1 + (len(sizes) > 36)], max(sizes))} context, to {max(sizes):,}"
        )
    figures = [
        _gauge(
            name, cost[name] if form == ".0%" else None, figure(cost[name], form, "no evidence")
        )._replace(opens=("metrics explain", {"name": name}))
        for name, form in FIGURES.items()
    ]
    seen = [signal for signal in friction["signals"] if signal["count"]]
    most = max((signal["count"] for signal in seen), default=0)
    signals = [
        _gauge(s["type"], s["count"] / most, str(s["count"]))._replace(
            opens=("friction explain", {"name": s["type"]})
        )
        for s in seen
    ]
    calls = [
        _gauge(
            t["tool"],
            t["calls"] / tools[0]["calls"],
            f"{t['calls']:,}" + f", {t['failed']:,} failed" * bool(t["failed"]),
        )
        for t in tools
    ]
    traits = [
        _gauge(each["name"], each["value"], figure(each["value"]))
        for each in read("profile show")["dimensions"]
        if each["value"] is not None
    ]
    rows = section("Cost", figures) + section("Friction", signals) + section("Tools", calls)
    return Page(summary, rows + section("Your profile", traits))


def cache(read: Read, limit: int) -> Page:
    status, found = read("cache status"), read("cache events", limit=limit)
    if not (status["requests"] or status["assembled"] or found["busts"]):
        return Page()
    gauges = [
        _gauge(
            "cached by the provider",
            status["cached_share"],
            figure(status["cached_share"], ".0%", "not reported"),
        ),
        Row("", "blocks and changes assembled", f"{status['assembled']:,}"),
        Row("", "repeated in place by the proxy", f"{status['reused']:,}"),
    ]
    busts = [
        Row(
            "",
            f"{clock(b['at'])}  {b['category']}  {b['reason']} ({b['classes']})",
            f"{b['tokens']:,} uncached" * bool(b["tokens"]),
            opens=("cache policy", {}),
        )
        for b in reversed(found["busts"])
    ]
    summary = "{cached_tokens:,} of {input_tokens:,} input tokens were cached.".format_map(status)
    rows = section("Reuse", gauges) + section("Invalidated by", busts)
    return Page([summary], rows, bool(found["next_cursor"]))


def contribution(read: Read, limit: int) -> Page:
    status, policy = read("contribute status"), read("contribute policy", limit=limit)
    waiting = [
        Row(
            record["id"],
            "{harness}: {turns} turns, {tokens:,} tokens, {files} files".format_map(record),
            opens=("contribute review", {}),
        )
        for record in reversed(read("contribute review", limit=limit)["records"])
    ]
    tasks = [
        Row("", task["title"], task["unfit"] or "qualifies", "dim" if task["unfit"] else "")
        for task in reversed(policy["tasks"])
    ]
    summary = (
        [status["message"]]
        if status["enabled"]
        else [
            "Off. `focusa contribute enable FOLDER` queues records.",
            "They hold counts and no words, and never leave this machine.",
        ]
    )
    rows = section("Waiting for your review", waiting) + section("Tasks", tasks)
    return Page(summary, rows, bool(policy["next_cursor"])) if rows else Page()


def export(read: Read, limit: int) -> Page:
    found, preview, rows = read("export history", limit=limit), read("export preview"), list[Row]()
    for each in preview["families"]:
        rows.append(Row("", each["family"], counted(each["rows"], "row"), "strong"))
        rows += [
            Row("", f"  left out: {why}", str(n), "dim") for why, n in each["excluded"].items()
        ]
    done = [
        Row(
            "",
            f"{text.when(e['at'])}  {e['family']}",
            counted(e["rows"], "row"),
            opens=("export manifest", {"number": str(e["number"])}),
        )
        for e in reversed(found["exports"])
    ]
    if not done and not any(each["rows"] or each["excluded"] for each in preview["families"]):
        return Page()
    heading = f"What this thread would give, of its first {preview['candidates']} turns"
    summary = "`focusa export start FAMILY --out FOLDER` writes a dataset."
    return Page(
        [summary], section("Exports", done) + section(heading, rows), bool(found["next_cursor"])
    )


def agents(read: Read, limit: int) -> Page:
    found, rows = read("agents list")["agents"], list[Row]()
    for agent in found:
        work = [counted(agent[f"{name}s"], name) for name in ("session", "task", "request")]
        may = ("agents capabilities", {"name": agent["agent"]})
        rows += section(
            agent["agent"],
            [
                Row("", ", ".join(work), f"level {agent['level']}", opens=may),
                Row(
                    "",
                    ", ".join(agent["models"]) or "no model reported",
                    counted(agent["tokens"], "token"),
                    opens=may,
                ),
            ],
        )
    summary = f"{counted(len(found), 'agent')} in this project. Enter shows what one may do."
    return (
        Page([summary], rows + section("Sessions on this thread", _sessions(read)))
        if found
        else Page()
    )
