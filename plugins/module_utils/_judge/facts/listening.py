# SPDX-License-Identifier: GPL-3.0-or-later
"""The ports that a container listens on, by its own command line and log. `containerPort` proves nothing."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..._base.objects import Object, each
from ..messages.log_lines import Line
from .settings import Setting, command_line

_HOST = r"(?P<host>\d+\.\d+\.\d+\.\d+|localhost|\[::1?\]|\*|)"
_IN_COMMAND = re.compile(
    r"(?P<flag>\b(?:httpd|tcpsvd|serve\w*|(?:nc|ncat)(?=[^;|&\n]*\s-\w*l))\b[^;|&\n]*?\s-\w*p|http\.server"
    r"|(?<![\w.-])--?(?:(?:https?|web|metrics|health|admin)[-_.])?port|(?<![\w.-])--?[\w.-]*(?:listen|bind)[\w.-]*)"
    rf"[= ]*[\"']?(?:{_HOST}:)?(?P<port>\d{{2,5}})\b(?!\.)"
)
_IN_LOG = re.compile(
    r"(?P<flag>.*\b(?:listen(?:ing|s)?|serving|running (?:on|at)|started|starting [\w ]*server|bound to)\b.*?)"
    rf"(?:\bport\W{{1,6}}|[\s\"'=/]{_HOST}:)(?P<port>\d{{2,5}})\b(?![:.]\d)",
    re.IGNORECASE,
)
# A command that names another host, or is a well-known client, gives the port that it dials.
_DIALS = re.compile(
    r"(?:--(?:host(?:name)?|server)[= ]|\s-h )[\"']?(?!0\.0\.0\.0|\[?::|[/.\"']|localhost|127\.)|wait|isready|-cli\b"
)
_SIDE_LINE = re.compile(r"metric|health|probe|admin|debug|prof|telemetry|management", re.IGNORECASE)
_NOT_LISTENING = re.compile(
    r"error|fail|cannot|can't|connect|wait|upstream|dial|proxying|forwarding|scraping|remote", re.IGNORECASE
)
_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")


@dataclass
class Listening:
    main: set[int] = field(default_factory=set)  # what it is there to serve
    side: set[int] = field(default_factory=set)  # metrics, health and the like
    loopback: dict[int, str] = field(default_factory=dict)  # reachable only from inside the pod
    text: str = ""  # all that was searched

    def mentions(self, port: object) -> bool:
        return bool(re.search(rf"(?<![\d.]){port}(?!\d)", self.text))

    @property
    def open(self) -> set[int]:
        return self.main | self.side


def listening(container: Object, settings: dict[str, Setting], log: Sequence[Line]) -> Listening:
    command = command_line(container, settings)
    lines = [line.text for line in log if len(line.text) < 400 and not _NOT_LISTENING.search(line.text)]
    announced = [match for text in lines if (match := _IN_LOG.match(text))]
    found = Listening(text=" ".join([command, *(s.value for s in settings.values()), *(m.string for m in announced)]))
    matches = list(announced)
    for part in re.split(r"[;|&\n]", command):
        dials = _DIALS.search(part)
        matches += [
            match for match in _IN_COMMAND.finditer(part) if not dials or re.search("listen|bind", match["flag"])
        ]
    for match in matches:
        port = int(match["port"])
        # Programs like to announce "localhost" whatever they bind, so only an address is believed of a log.
        if match["host"] in _LOOPBACK and (match.re is _IN_COMMAND or match["host"] != "localhost"):
            found.loopback[port] = match["host"]
        else:
            (found.side if _SIDE_LINE.search(match["flag"]) else found.main).add(port)
    for port in {int(match["port"]) for match in matches if match["host"] in ("0.0.0.0", "[::]", "*")}:
        found.loopback.pop(port, None)
    found.main -= set(found.loopback)
    return found


def resolve_port(container: Object, port: object) -> int | None:
    """A port's number, also when it is given by name."""
    if isinstance(port, int) or str(port).isdigit():
        return int(str(port))
    return next((item.get("containerPort") for item in each(container, "ports") if item.get("name") == port), None)
