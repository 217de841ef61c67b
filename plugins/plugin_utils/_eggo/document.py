# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading an eggo file. A slip of the hand can put the password anywhere in it, so no error quotes a value."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...module_utils._base.errors import SeatrialError
from ...module_utils._base.yamlio import load_documents, loader_class

_PLAIN_KEY = re.compile(r"[A-Za-z][\w-]{0,40}")


def read_text(path: str, loader: Any) -> str:
    """`loader` is Ansible's, which decrypts a vaulted file."""
    real = loader.get_real_file(path)
    try:
        return Path(real).read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise SeatrialError(f"{path} is not UTF-8 text: save it as that.") from None
    finally:
        loader.cleanup_tmp_file(real)


def parse(text: str, name: str) -> Section:
    try:
        documents = load_documents(text, name, loader=_text_loader())
    except SeatrialError as error:
        if not error.__cause__:
            raise
        mark = getattr(error.__cause__, "problem_mark", None)
    else:
        if len(documents) != 1 or not isinstance(documents[0], dict):
            raise SeatrialError(f"{name} must hold one YAML mapping of keys to values: correct the file.")
        return Section(documents[0], name)
    # Raised out here because Ansible prints an error's context, and YAML's quotes the line.
    place = f"{name}, line {mark.line + 1}," if mark else name
    raise SeatrialError(f"{place} is not valid YAML: check the indentation, and quote values with special characters.")


def _text_loader() -> Any:
    """As in eggo, a password such as 0123 or no is the text that was typed."""

    def mapping(loader: Any, node: Any) -> Any:
        keys = [str(key.value) for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if keys[index] in keys[:index]:
                line = key.start_mark.line + 1
                raise SeatrialError(f"Line {line} of the eggo file repeats a key: merge the two, or remove one.")
        return loader.construct_mapping(node, deep=True)

    loader: Any = type("TextLoader", (loader_class(),), {})
    for kind in ("int", "float", "bool"):
        loader.add_constructor(f"tag:yaml.org,2002:{kind}", loader.construct_yaml_str)
    loader.add_constructor("tag:yaml.org,2002:map", mapping)
    return loader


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
