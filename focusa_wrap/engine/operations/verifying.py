from focusa_wrap.engine.operations import Caller, Result, operation
from focusa_wrap.store.verify import verify as verify_store


@operation("verify", "read")
def verify(caller: Caller) -> Result:
    """Replay the whole log and check that it gives the stored state."""
    verdict = verify_store(caller.store)
    return {"ok": not verdict.problems, **verdict._asdict()}
