# SPDX-License-Identifier: GPL-3.0-or-later
"""Versioned records: everything that one run stores and a later run, perhaps of a later release, reads again."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from .errors import SeatrialError

T = TypeVar("T")
Fields = dict[str, Any]
_WRONG_SHAPE = (ValueError, TypeError, LookupError, AttributeError, RecursionError)


class DamagedRecord(SeatrialError):
    """The text is not a whole record of the expected kind."""


class NewerRecord(SeatrialError):
    """A later release of the collection wrote the record."""


@dataclass(frozen=True)
class RecordFormat:
    """One kind of record: a JSON object whose key `format` holds a version number, starting at 1.

    To change a format, append a function to `migrations`. That raises the version, and older records still open.
    """

    kind: str
    """What messages call it, such as "cluster record"."""
    if_damaged: str
    """What the user can do about a damaged one, such as "restore it from version control"."""
    migrations: Sequence[Callable[[Fields], Fields]] = ()
    """The first turns the fields of format 1 into those of format 2, and so on."""

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def stamp(self, fields: Mapping[str, Any]) -> Fields:
        return {"format": self.version, **fields}

    def dumps(self, fields: Mapping[str, Any], **json_options: Any) -> str:
        return json.dumps(self.stamp(fields), **json_options)

    def loads(self, text: str | bytes, source: object, build: Callable[[Fields], T]) -> T:
        """Like `restore`, from JSON text."""
        try:
            document = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise self._damaged(source) from error
        return self.restore(document, source, build)

    def restore(self, document: Any, source: object, build: Callable[[Fields], T]) -> T:
        """Calls `build` with the fields in the current format, without the key `format`.

        `source` names the file or object in messages. If `build` trips over a missing or mistyped field, or raises
        ValueError, the record counts as damaged.
        """
        version = document.get("format") if isinstance(document, dict) else None
        if not isinstance(version, int) or isinstance(version, bool) or version < 1:
            raise self._damaged(source)
        if version > self.version:
            raise NewerRecord(
                f"{source} has format {version}, and this version of seatrial.k8s reads a {self.kind} "
                f"up to format {self.version}: upgrade seatrial.k8s."
            )
        fields = {key: value for key, value in document.items() if key != "format"}
        try:
            for migrate in self.migrations[version - 1 :]:
                fields = migrate(fields)
            return build(fields)
        except _WRONG_SHAPE as error:
            raise self._damaged(source) from error

    def _damaged(self, source: object) -> DamagedRecord:
        return DamagedRecord(f"{source} is damaged or is not a {self.kind}: {self.if_damaged}.")
