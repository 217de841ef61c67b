# SPDX-License-Identifier: GPL-3.0-or-later
"""Credentials that can be recognised by how they are written, whoever they belong to."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator

# The end of the name of a setting that holds a credential. "secret" alone usually names a Secret.
_PASSWORD = r"(?:pass(?:word|wd|phrase)|[_.-]pass|[_.-]pwd)"
_KEY = (
    rf"(?:{_PASSWORD}|token|(?:api|access|secret|private|account|certificate)[_-]?key|(?:client[_-]?|_)secret|key-data)"
)
_QUOTE = r"""\\{0,7}["']"""
_BARE = r"""[^\s\0"'\\][^\s\0"\\]*?(?=[,;&'.)}\]]*(?:[\s\0"\\]|\Z)|[,;&][\w-]+=)"""
_QUOTED = r"""(?P<escape>\\{0,7})(?P<quote>["'])(?P<secret>[^\n\0]*?)(?:(?<!\\)(?P=escape)(?P=quote)|(?=[\n\0])|\Z)"""
_NOT_A_WORD = r"(?-i:(?![A-Z]?[-a-z]{1,15}(?![^\s\0\"'\\,;:.)])))"
_KEY_HINTS = ("pass", "pwd", "token", "key", "secret")
_PEM_LINE = r"(?:(?:\s|\\+[nr]|\d{4}-[\d-]+T[\d:.]+Z)+(?:[A-Za-z0-9+/=]{16,}|[A-Za-z0-9+/=]+(?=\s*(?:-----|\Z))))"

# Each row has the words of which a text must hold one, in lower case, and a pattern with the group `secret`.
_FORMS = (
    (("://",), r"""://[^\s\0/:@"]*:(?P<secret>[^\s\0/"]+)@"""),
    (("://",), r"://(?P<secret>[\w-]{20,})@"),
    (("@tcp(",), r"""\w:(?P<secret>[^\s\0:"]+)@tcp\("""),
    (("authorization",), r"""(?i)authorization\W{1,12}(?:basic|bearer|token) +(?!\w+=\\*")(?P<secret>[\w.~+/=-]+)"""),
    (("bearer ",), rf"""(?i)\bbearer +{_NOT_A_WORD}(?!\w+=\\*")(?P<secret>[\w.~+/=-]{{8,}})"""),
    (
        ("basic ",),
        rf"\bBasic +{_NOT_A_WORD}(?P<secret>(?:[A-Za-z0-9+/]{{4}}){{2,}}(?:[A-Za-z0-9+/]{{2,3}}=+)?)(?![\w-])",
    ),
    (("eyj",), r"(?<![\w-])(?P<secret>eyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*)?)"),
    (("private key",), r"(?s)PRIVATE KEY(?: BLOCK)?-----\s*(?P<secret>(?:(?!-----)[^\0]){16,16000}?)\s*-----END"),
    (("private key",), rf"-----BEGIN [A-Z ]*PRIVATE KEY-----(?P<secret>{_PEM_LINE}+)"),  # its end was cut off
    (("private key",), rf"(?:\A|\0)(?P<secret>[A-Za-z0-9+/=]*{_PEM_LINE}{{0,200}})\s\S* ?-----END [A-Z ]*PRIVATE KEY"),
    (('auth"', "auth\\"), rf"\bauth{_QUOTE}: ?{_QUOTE}(?P<secret>[A-Za-z0-9+/=]{{12,}})"),  # a Docker login
    (_KEY_HINTS, rf"(?i){_KEY}(?:{_QUOTE})? ?(?:=>?|:) ?{_QUOTED}"),
    (_KEY_HINTS, rf"(?i){_KEY}=(?P<secret>{_BARE})"),
    (_KEY_HINTS, rf"(?i){_KEY}(?: = |: ?){_NOT_A_WORD}(?![/{{\[(])(?P<secret>{_BARE})"),
    (("pass",), rf"(?i){_PASSWORD}(?:: | = )(?P<secret>[-a-z]+)(?=\r?\n|\0|\Z)"),
    (("--",), rf"(?i)--[a-z-]{{0,30}}{_KEY} (?!-){_NOT_A_WORD}(?P<secret>{_BARE})"),
    (("certificate key",), r"(?i)certificate key\W{1,6}(?P<secret>[0-9a-f]{64})"),
    ((".",), r"(?<![\w./-])(?=[a-z.]{0,22}\d)(?P<secret>[a-z0-9]{6}\.[a-z0-9]{16})(?![\w-]|\.\w)"),  # kubeadm
    (
        ("ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "sha256~", "hvs."),
        r"\b(?P<secret>(?:gh[posu]_|github_pat_|glpat-|xox[bp]-|sha256~|hvs\.)[\w-]{16,})",
    ),
)
# What stands where a credential would, and is none.
_PLACEHOLDER = re.compile(
    r"\[redacted.*|\$[({]?[A-Za-z_]+[)}]?|\$[({].*|\{\{.*|<[a-zA-Z][-\w .]*>?|%[svq]|[*.x]*|PASSWORD|TOKEN|VALUE"
    r"|(?i:true|false|yes|no|null|nil|none|required|missing|empty|invalid|unset|incorrect|expired)"
)


def credentials_in(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each credential."""
    lower = text.lower()
    for hints, pattern in _FORMS:
        if any(hint in lower for hint in hints):
            for found in _compiled(pattern).finditer(text):
                if not _PLACEHOLDER.fullmatch(found["secret"]):
                    yield found.span("secret")


@functools.cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """On first use, because most runs need few of the patterns and every run imports this file."""
    return re.compile(pattern)
