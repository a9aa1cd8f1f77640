"""Makes outside text fit to store: no credentials, no control characters."""

import re
from collections.abc import Iterable, Mapping
from functools import cache

MASK = "[masked]"

_SECRET_NAME = (
    r"(?:password|passwd|passphrase|secret|token|credentials?"
    r"|(?:api|access|private|secret|signing|encryption|license|account)[_ -]?key)"
)
_IS_SET_TO = r"""\\?["']?\]?(?:: ?\w{1,12})? {0,40}(?:=>|:=|[=:]) {0,40}\\?["']"""
# Each shape has words that must occur for it to match. Looking for those first is many times
# faster than running every pattern over every text. Group 1, if any, is kept.
_SHAPES: dict[tuple[str, ...], str | tuple[str, ...]] = {
    ("private key",): r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?>[\s\S]*?(?=-----BEGIN|-----END [A-Z ]{0,30}PRIVATE KEY|\Z))"
    r"-----END [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"|(?:\s{1,4}[A-Za-z0-9+/=]{16,})*)",
    (
        "sk-",
    ): r"(?<![\w-])sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{16,}|(?=[\w-]{0,60}\d)[\w-]{20,})",
    ("k_live_", "k_test_", "whsec_"): r"\b(?:[sr]k_(?:live|test)|whsec)_\w{16,}",
    ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"): r"\b(?:gh[pousr]|github_pat)_\w{20,}",
    ("glpat-", "pypi-age", "xox", "xapp-"): r"\b(?:glpat-|pypi-AgE|xox[abeprs]-|xapp-)[\w-]{10,}",
    ("npm_", "hf_", "gsk_", "xai-", "shpat_"): r"\b(?:npm_|hf_|gsk_|xai-|shpat_)[A-Za-z0-9]{30,}",
    ("focusa-",): r"\bfocusa-[0-9a-f]{48}\b",
    ("dop_v1_", "lin_api_"): r"\b(?:dop_v1_|lin_api_)[A-Za-z0-9]{30,}",
    ("akia", "asia"): r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    ("aiza", "ya29.", "gocspx-"): r"\b(?:AIza|ya29\.|GOCSPX-)[\w-]{20,}",
    ("sg.",): r"\bSG\.[\w-]{16,64}\.[\w-]{16,}",
    ("eyj",): r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",
    ("hooks.slack.com",): r"(hooks\.slack\.com/services/)[\w/]+",
    ("://",): (
        r"(://[^\s:/@]{0,100}:)[^\s/]{1,200}(?=@)",
        r"(https?://)(?=[\w-]{0,60}\d)[\w-]{12,200}(?=@)",
    ),
    ("docker login",): r"(docker login(?: [^\s|;&]{1,80}){0,6}? -p )\S+",
    ('auth"', "_auth"): r'((?:"auth": ?"|_auth ?= ?))[A-Za-z0-9+/=]{12,}',
    ("bearer ",): r"(?i:(\bbearer ))(?=[\w.~+/-]{0,60}\d)[\w.~+/=-]{12,}",
    ("authorization",): r"(?i:(authorization[\"']?: ?[\"']?(?:basic|bearer|token) ))[\w.~+/=-]{8,}",
    ("cookie:",): r"(?i:(\bcookie: ))[\w-]{1,80}=[^\n\"']+",
    (
        "mysql",
        "mariadb",
        "sshpass",
    ): r"(\b(?:(?:mysql|mariadb)\w*(?: [^\s|;&]{1,80}){0,12}? -p|sshpass -p ?))[^\s]+",
    ("curl ",): r"((?<!\S)(?:-u|--user)[ =][\"']?[\w.@-]{1,80}:)[^\s\"']+",
    ("pass", "_pwd", "secret", "token", "credential", "key"): (
        # Quoted, or set like an environment variable, or too odd to be a word or a piece of code.
        rf"(?i:({_SECRET_NAME}(?:_[a-z]{{1,8}})?{_IS_SET_TO}))(?!\$[{{(A-Z_]+[A-Z_}}]|[<{{\[])"
        r"[^\s\"'\\]{6,}(?=\\?[\"'])",
        rf"(?i:((?:password|passwd|passphrase){_IS_SET_TO}))(?![$<{{\[])[^\n\"'\\]{{6,80}}(?=\\?[\"'])",
        rf"(?i:(<[\w:-]{{0,30}}{_SECRET_NAME}>))(?![$<{{\[])[^<\n]{{6,200}}",
        r"(?im:(^[ \t-]{0,40}\w{0,40}(?:password|passwd|passphrase)(?:: {1,20}| (?=\S*\d))"
        r"|\blogin \S+ password ))"
        r"(?!(?i:string|secret|optional|required|boolean|password))"
        r"[\w!#%&*+/=?@^~-]{6,}(?=[ \t]*(?:\n|\Z))",
        r"((?:(?:PASSWORD|PASSWD|PASSPHRASE|SECRET)(?:_[A-Z]{1,8}){0,2}|TOKEN|_KEY|_PASS|_PWD"
        r"|--password|--token|--api-key)=)"
        r"(?![$<{\[(])[^\s\"'`;&]{6,}",
        rf"(?i:({_SECRET_NAME}(?: {{0,20}}[=:] {{0,20}}| is "
        r"|(?<=--password) |(?<=--token) )[\"'`]?))"
        r"(?=[^\s(]{0,60}\d)(?![\d.,]+(?:\s|$))(?![$<{\[/])[^\s\"'`(),;&]{7,}(?<!\.)(?![\w(])",
    ),
}
_CONTROLS = (
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))|[\x00-\x08\x0b-\x1f\x7f-\x9f]"
)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def printable(text: str) -> str:
    """Without anything that a terminal would act on, or that UTF-8 cannot hold."""
    text = text.encode(errors="replace").decode().replace("\r\n", "\n").replace("\r", "\n")
    return _compiled(_CONTROLS).sub("", text)


def impersonal(text: str) -> str:
    """For text that is meant for others: without e-mail addresses and the names of home folders."""
    personal = (
        r"\b[\w.+-]{1,64}@(?:[\w-]+\.){1,8}[a-z]{2,}\b|(?<![\w.])/(?:home|Users)/[\w.-]+"
        r"|(?<=/)-(?:home|Users)-[\w.]+|\b[A-Za-z]:[\\/]+Users[\\/]+[\w.-]+"
    )
    return _compiled(personal).sub(lambda found: "[email]" if "@" in found[0] else "~", text)


def clean(text: str, known: Iterable[str] = ()) -> str:
    text = printable(text).removeprefix("\ufeff")
    for secret in known:
        text = text.replace(secret, MASK)
    lowered = text.lower()
    for hints, patterns in _SHAPES.items():
        if any(hint in lowered for hint in hints):
            for pattern in (patterns,) if isinstance(patterns, str) else patterns:
                shape = _compiled(pattern)
                text = shape.sub(rf"\1{MASK}" if shape.groups else MASK, text)
    return text


def in_environment(environment: Mapping[str, str]) -> tuple[str, ...]:
    """Values to mask wherever they turn up, whatever their shape."""
    endings = ("_KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "_PAT")
    values = {
        value
        for name, value in environment.items()
        if name.upper().endswith(endings) and len(value) >= 12 and not value.startswith(("/", "~"))
    }
    return tuple(sorted(values, key=len, reverse=True))


def masked(texts: Mapping[str, str], environment: Mapping[str, str]) -> dict[str, str]:
    known = in_environment(environment)
    return {name: clean(text, known) for name, text in texts.items()}
