# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading an eggo file. A typing mistake can put the password anywhere in it, so no error quotes a value."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ansible.parsing.vault import is_encrypted

from ...module_utils._base.errors import SeatrialError
from ...module_utils._base.yamlio import Node, Reader, load_documents, plain_value
from .._ansible import vault_of

_PLAIN_KEY = re.compile(r"[A-Za-z][\w-]{0,40}")


def read_text(path: str, loader: Any) -> str:
    """`loader` is Ansible's. A vaulted file is decrypted in memory, so that no kill leaves the password on disk."""
    try:
        raw = Path(path).read_bytes()
    except OSError as error:
        raise SeatrialError(f"{path} cannot be read ({error.strerror}): check the path.") from None
    try:
        return (vault_of(loader).decrypt(raw) if is_encrypted(raw) else raw).decode("utf-8-sig")
    except UnicodeError:
        raise SeatrialError(f"{path} is not UTF-8 text: save it as that.") from None


def parse(text: str, name: str) -> Section:
    reader = _TextReader(name)
    try:
        documents = load_documents(text, name, reader)
    except SeatrialError as error:
        problem = str(error)
    else:
        if reader.repeated_keys:
            line = reader.repeated_keys[0].line
            raise SeatrialError(f"Line {line} of the eggo file repeats a key: merge the two, or remove one.")
        if len(documents) != 1 or not isinstance(documents[0], dict):
            raise SeatrialError(f"{name} must hold one YAML mapping of keys to values: correct the file.")
        return Section(documents[0], name)
    # Raised out here because Ansible prints an error's context, and the parser's can quote a character of the line.
    advice = "is not valid YAML: check the indentation, and quote values with special characters."
    raise SeatrialError(re.sub(r"is not valid YAML .*", advice, problem))


class _TextReader(Reader):
    """As in eggo, a password such as 0123 or no is the text that was typed."""

    def scalar(self, node: Node) -> Any:
        if node.tag.startswith("!"):
            raise self.error(node, "it has a tag")
        return None if node.plain and plain_value(node.text) is None else node.text


class Section:
    """A mapping in the file, which remembers the keys that were asked for."""

    def __init__(self, data: dict[Any, Any], file: str, path: str = "") -> None:
        self._data, self._file, self.path = data, file, path
        self._asked: set[str] = set()
        self._parts: list[Section] = []

    def text(self, key: str, pattern: str = r"(?s).*", meaning: str = "text") -> str:
        """Empty where the key is absent."""
        value = self._take(key, str, meaning)
        if value and not re.fullmatch(pattern, value):
            raise self.error(key, f"must be {meaning}")
        return str(value)

    def texts(self, key: str, pattern: str, meaning: str) -> list[str]:
        values = self._take(key, list, f"a list of {meaning}")
        if not all(isinstance(value, str) and re.fullmatch(pattern, value) for value in values):
            raise self.error(key, f"must be a list of {meaning}")
        return list(values)

    def section(self, key: str) -> Section:
        return self._part(self._take(key, dict, "a mapping"), self._place(key))

    def sections(self, key: str) -> list[Section]:
        entries = self._take(key, list, "a list of mappings")
        if not all(isinstance(entry, dict) for entry in entries):
            raise self.error(key, "must be a list of mappings")
        return [self._part(entry, f"{self._place(key)}[{index}]") for index, entry in enumerate(entries)]

    def pass_over(self, *keys: str) -> None:
        """These keys, or all, are not to be reported as unread."""
        self._asked.update(keys or self._data)

    def unread(self) -> Iterator[str]:
        for key, value in self._data.items():
            if key not in self._asked:
                if not _PLAIN_KEY.fullmatch(str(key)):
                    yield self._place("(a malformed key)")
                elif value:
                    yield self._place(key)
        for part in self._parts:
            yield from part.unread()

    def error(self, key: str, problem: str) -> SeatrialError:
        return SeatrialError(f"In {self._file}, {self._place(key)} {problem}: correct the file.")

    def _take(self, key: str, kind: type, meaning: str) -> Any:
        self._asked.add(key)
        value = self._data.get(key)
        if value is not None and not isinstance(value, kind):
            raise self.error(key, f"must be {meaning}")
        return value or kind()

    def _part(self, data: dict[Any, Any], path: str) -> Section:
        self._parts.append(Section(data, self._file, path))
        return self._parts[-1]

    def _place(self, key: str) -> str:
        return f"{self.path}.{key}" if self.path else key
