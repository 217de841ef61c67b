# SPDX-License-Identifier: GPL-3.0-or-later
"""Credentials that can be recognised by how they are written, whoever they belong to.

Logs are large and anyone can write them. So each pattern starts with a literal, which is quick to find, and its
repetitions are bounded or cannot fail.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator

_QUOTE = r"""\\{0,7}["']"""
_QUOTED = r"""(?P<escape>\\{0,7})(?P<quote>["'])(?P<secret>[^\n\0]*?)(?:(?<!\\)(?P=escape)(?P=quote)|(?=[\n\0])|\Z)"""
# A value without quotes ends at a space or at the next `name=`, and does not include closing punctuation.
_BARE = r"""(?P<secret>[^\s\0"'\\](?:(?![,;&][\w-]{1,40}=)[^\s\0"\\]){0,4000}(?<![,;&'.)}\]]))"""
_NOT_A_WORD = r"""(?![A-Z]?[-a-z]{1,15}(?![^\s\0"'\\,;:.)]))"""
_PEM_BREAK = r"(?:\s|\\{1,4}[nr]|\d{4}-\d\d-\d\dT[\d:.]{8,18}Z){1,40}"
_PEM_LINE = rf"(?:{_PEM_BREAK}(?:[A-Za-z0-9+/=]{{16,}}|[A-Za-z0-9+/=]{{1,15}}(?=\s{{0,40}}(?:-----|\Z))))"

# The ends of the names of settings that hold a credential, in lower case. "secret" alone usually names a Secret.
_SETTING = (
    r"pass(?:word|wd|phrase|(?<=[_.-]pass))|pwd(?<=[_.-]pwd)|token|secret(?:(?<=_secret)|(?<=client-secret)"
    r"|(?<=clientsecret)|[_-]?key)|(?:api|access|private|account|certificate)[ _-]?key|key-data"
)
# What may follow such a name. Each row also has a pattern for the text that ends with the name.
_AFTER_A_SETTING = (
    ("", rf"(?:{_QUOTE})? ?(?:=>?|:) ?{_QUOTED}"),
    ("", rf"={_BARE}"),
    ("", rf"(?: = |: ?){_NOT_A_WORD}(?![/{{\[(]){_BARE}"),
    (r"pass\w*\Z", r"(?:: | = )(?P<secret>[-a-z]{1,15})(?=\r?\n|\0|\Z)"),
    (r"--[a-z-]+\Z", rf" (?!-){_NOT_A_WORD}{_BARE}"),
    (r"certificate key\Z", r"\W{1,6}(?P<secret>[0-9a-f]{64})"),
)
# Each row has a text, in lower case, without which the pattern is not tried.
_FORMS = (
    ("@", r"""://[^\s\0/:@"]{0,200}:(?P<secret>[^\s\0/"]{1,4000})@"""),
    ("@", r"://(?P<secret>[\w-]{20,200})@"),
    ("@tcp(", r""":(?<=\w:)(?P<secret>[^\s\0:"]{1,200})@tcp\("""),
    ("authorization", r"""uthorization\W{1,12}(?i:basic|bearer|token) (?!\w+=\\*")(?P<secret>[\w.~+/=-]+)"""),
    ("bearer ", rf"""(?:earer|EARER) {_NOT_A_WORD}(?!\w+=\\*")(?P<secret>[\w.~+/=-]{{8,}})"""),
    ("basic ", rf"Basic {_NOT_A_WORD}(?P<secret>(?:[A-Za-z0-9+/]{{4}}){{2,}}(?:[A-Za-z0-9+/]{{2,3}}=+)?)(?![\w-])"),
    ("eyj", r"(?P<secret>eyJ(?<![\w-]eyJ)[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*)?)"),  # a JSON Web Token
    ("private key", r"PRIVATE KEY(?: BLOCK)?-----\n?(?P<secret>(?:(?!-----)[^\0]){16,16000})-----END"),
    ("private key", rf"-----BEGIN [A-Z ]{{0,20}}PRIVATE KEY-----(?P<secret>{_PEM_LINE}+)"),  # its end was cut off
    ("-----end", rf"(?:\A|\0)(?P<secret>[\w+/=]{{0,76}}{_PEM_LINE}{{0,200}}){_PEM_BREAK}-----END [A-Z ]*PRIVATE KEY"),
    ("auth", rf"auth{_QUOTE}: ?{_QUOTE}(?P<secret>[A-Za-z0-9+/=]{{12,}})"),  # a Docker login
    # kubeadm's join token. The search is for its dot, and then looks back to its start.
    (".", r"\.(?=[a-z]{0,15}\d)(?<=(?<![\w./-])(?=(?P<secret>[a-z0-9]{6}\.[a-z0-9]{16})(?![\w-]|\.\w)).{7})"),
    *(
        (prefix, rf"\b(?P<secret>{re.escape(prefix)}[\w-]{{16,}})")
        for prefix in ("ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "sha256~", "hvs.")
    ),
)
# What stands where a credential would, and is none.
_PLACEHOLDER = (
    r"\[redacted.*|\$[({]?[A-Za-z_]+[)}]?|\$[({].*|\{\{.*|<[a-zA-Z][-\w .]*>?|%[svq]|[*.x]*|PASSWORD|TOKEN|VALUE"
    r"|(?i:true|false|yes|no|null|nil|none|required|missing|empty|invalid|unset|incorrect|expired)"
)
_LONGEST_NAME = 40


def credentials_in(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each credential."""
    for found in _candidates(text):
        if not _compiled(_PLACEHOLDER).fullmatch(found["secret"]):
            yield found.span("secret")


def _candidates(text: str) -> Iterator[re.Match[str]]:
    lower = text.encode("ascii", "replace").lower().decode()  # `str.lower` can change the length
    for hint, pattern in _FORMS:
        if hint in lower:
            yield from _compiled(pattern).finditer(text)
    position = 0
    while setting := _compiled(_SETTING).search(lower, position):
        position = end = setting.end()
        for name, value in _AFTER_A_SETTING:
            found = _compiled(value).match(text, end)
            if found and _compiled(name).search(lower, max(end - _LONGEST_NAME, 0), end):
                yield found
                position = found.end()
                break


@functools.cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """On first use, because most runs need few of the patterns and every run imports this file."""
    return re.compile(pattern)
