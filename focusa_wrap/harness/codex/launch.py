"""Starts Codex with hooks that are given, and trusted, for this run only."""

import hashlib
import json
import os
import re
from functools import partial

from focusa_wrap.harness.launch import HOOK_TIMEOUT_SECONDS, Endpoint, Hooked, Plan, flags_of

_EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "SubagentStart", "Stop")
_WITHOUT_CONTEXT = ("PreToolUse", "Stop")
# In tokens, which Codex takes for four bytes. Its default of 2,500 cuts a block that is not ASCII.
_CONTEXT_LIMIT = {"additionalContextLimit": 10_000}
_HEADLESS = ("exec", "e")
_NO_CONVERSATION = """agents app app-server apply archive cloud completion debug delete doctor
exec-server features help login logout mcp mcp-server migrate-nfs-db migrate-rollouts plugin queue
remote-control review sandbox unarchive update"""
_NOT_OURS = {"-V", "--version", "-h", "--help", "--cloud", "--remote"}
_TAKE_A_VALUE = """-c --config --enable --disable --remote-auth-token-env --env -i --image -m
--model --local-provider -p --profile -s --sandbox -C --cd --add-dir -a --ask-for-approval"""


def plan(arguments: list[str], on_terminal: bool) -> Plan | None:
    given = flags_of(arguments)
    pairs = zip(["", *arguments], arguments, strict=False)
    valued = _TAKE_A_VALUE.split()
    word = next((a for before, a in pairs if a[:1] != "-" and before not in valued), "")
    if given & _NOT_OURS or word in _NO_CONVERSATION.split():
        return None
    headless = word in _HEADLESS
    # The shared daemon would run our hooks for other terminals, and outlive the wrap.
    embedded = [] if headless or "--no-daemon" in given else ["--no-daemon"]
    return Plan(on_terminal and not headless, {}, partial(_install, embedded, arguments))


def settings_folder() -> str:
    return os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")


def _install(embedded: list[str], given: list[str], endpoint: Endpoint) -> Hooked:
    plain = {"command": endpoint.command(), "timeout": HOOK_TIMEOUT_SECONDS, "type": "command"}
    added, replaced, trusted = [*embedded], {}, []

    def add(key: str, brackets: str, member: str) -> int:
        """A second `-c` for a key replaces the first, so ours joins the user's. Gives its index."""
        own = [argument for argument in given if re.match(rf"(-c=?|--config=)?{key} *=", argument)]
        if not own or not own[-1].rstrip().endswith(brackets[1]):
            added.extend(["-c", f"{key}={brackets[0]}{member}{brackets[1]}"])
            return 0
        import tomllib  # slow to load, and seldom needed

        count = len(tomllib.loads(f"value={own[-1].partition(key)[2].partition('=')[2]}")["value"])
        start = own[-1].rstrip()[:-1].rstrip().removesuffix(",")
        replaced[own[-1]] = f"{start}{',' * bool(count)}{member}{brackets[1]}"
        return count

    for event in _EVENTS:
        name = re.sub(r"\B([A-Z])", r"_\1", event).lower()
        hook = plain if event in _WITHOUT_CONTEXT else plain | _CONTEXT_LIMIT
        inline = ",".join(f"{key}={_compact(value)}" for key, value in hook.items())
        index = add(f"hooks.{event}", "[]", f"{{hooks=[{{{inline}}}]}}")
        # Codex's own hash of a hook. Trusting these alone leaves the user's unreviewed ones off.
        definition = _compact({"event_name": name, "hooks": [hook | {"async": False}]})
        digest = hashlib.sha256(definition.encode()).hexdigest()
        place = f"/<session-flags>/config.toml:{name}:{index}:0"
        trusted.append(f'"{place}"={{trusted_hash="sha256:{digest}"}}')
    add("hooks.state", "{}", ",".join(trusted))
    if server := endpoint.tool_server():
        variables = ",".join(f"{name}={_compact(value)}" for name, value in server.env.items())
        fields = (
            f"command={_compact(server.command)},args={_compact(server.args)},env={{{variables}}}"
        )
        # Codex would otherwise ask before each call, and show the tools only after a search.
        fields += ',default_tools_approval_mode="approve",omit_tools_from=["deferred"]'
        added += ["-c", f"mcp_servers.focusa={{{fields}}}"]
    return Hooked(added, replaced=replaced)


def _compact(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
