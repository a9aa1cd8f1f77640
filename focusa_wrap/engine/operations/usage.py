from focusa_wrap.context.secrets import printable
from focusa_wrap.engine.operations import Caller, Result, operation
from focusa_wrap.store import folds

Tally = dict[str, tuple[int, int]]  # for a name, how many there were and the sum of their field


def _tally(caller: Caller, kind: str, name: str, field: str, where: str = "1") -> Tally:
    """Summed in SQL, which is ten times as fast as decoding each event."""

    def take(tally: Tally, new: folds.Stretch) -> None:
        rows = caller.store.db.execute(
            f"SELECT json_extract(body, '$.{name}'), count(*), sum(json_extract(body, '$.{field}'))"
            " FROM events WHERE thread = ? AND version > ? AND version <= ?"
            f" AND kind = '{kind}' AND {where} GROUP BY 1",
            (new.thread, new.after, new.last),
        )
        for key, count, total in rows:
            before = tally.get(key, (0, 0))
            tally[key] = (before[0] + count, before[1] + total)

    return folds.folded(caller.store, caller.thread_id(), f"{kind}.{field}", dict, take)


@operation("usage", "read")
def usage(caller: Caller) -> Result:
    """Count the thread's tool calls and their failures, and time the proxy's requests."""
    calls = _tally(caller, "ToolCalled", "tool", "failed")
    timed = _tally(caller, "ModelCalled", "model", "latency_ms", "instr(body, '\"latency_ms\":')")
    tools = [{"tool": tool, "calls": n, "failed": failed} for tool, (n, failed) in calls.items()]
    tools.sort(key=lambda tool: -calls[str(tool["tool"])][0])
    models = [{"model": m, "requests": n, "mean_ms": round(ms / n)} for m, (n, ms) in timed.items()]
    lines = ["{calls:>6} calls {failed:>5} failed  {tool}".format_map(tool) for tool in tools]
    lines += ["{requests:>6} requests, {mean_ms:,} ms each  {model}".format_map(m) for m in models]
    message = printable("\n".join(lines)) or "No tool has been called."
    return {"message": message, "tools": tools, "models": models}
