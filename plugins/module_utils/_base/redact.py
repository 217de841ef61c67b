# SPDX-License-Identifier: GPL-3.0-or-later
"""The one masker. It keeps secrets out of text without garbling the names, codes and ordinary words around them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from .objects import Object, uid_of
from .secrets import MASK as MASK
from .secrets.forms import credentials_in
from .secrets.search import SHORTEST_ENCODING, ValueSearch, base64_forms, quotings
from .secrets.sources import credentials_inside, passwords_in_values, public_names, secrets_in
from .secrets.vocabulary import COMMON_VALUES, NEVER_SECRET, is_common_word, unknown_words

Span = tuple[int, int]

_SHORTEST = 3
_SHORTEST_RARE = 6
_SHORTEST_DISTINCTIVE = 8
_COULD_BE_A_WORD = re.compile(r"[A-Za-z][-a-z.]{0,14}")
_NUMBER_OR_VERSION = re.compile(r"v?[\d.]+[A-Za-z]{0,2}")
_ADDRESS = re.compile(r".*://.*|/[-\w./]*|[a-z0-9-]+([./][a-z0-9-]+)+(:[\w.-]+)?")
_SETTINGS = re.compile(r'\n|: |":|\w=\S+[ ;]\w+=')
_BASE64 = re.compile(r"[\w+/-]+=*")
_OBJECT_NAME = re.compile(r"[a-z0-9][-a-z0-9.:]*")
# The fields of a result that hold sentences or quotations. The others hold names, codes and data.
_PROSE_FIELDS = frozenset(
    {"msg", "message", "summary", "text", "reason", "description", "observed", "rows", "error", "warnings"}
)


class Redactor:
    """Masks the values that it was told of, and credentials that it recognises by their form.

    A distinctive value (`x7Kp2mQ9`) is masked everywhere. A value that could be a word or a name is masked only in
    quoted text: a rare one (`sunflower`) also inside longer text, a short or common one (`app`, `postgres`) where it
    stands alone. Threads may share a Redactor.
    """

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._known: set[tuple[str, bool]] = set()
        self._secrets_read: set[tuple[str, int]] = set()
        self._distinctive = ValueSearch()
        self._words: set[str] = set()
        self._rare_words: set[str] = set()
        self._public: set[str] = set()
        self._joined_public = (0, "")
        self.add(*secrets)

    def add(self, *secrets: str) -> None:
        for secret in secrets:
            self._add(secret, is_identifier=False)

    def learn(self, objects: Iterable[Object]) -> None:
        """Takes the secret values and the public names from objects, live or rendered."""
        names: set[str] = set()
        read: set[tuple[str, int]] = set()
        for obj in objects:
            names.update(public_names(obj))
            if obj.get("kind") == "Secret" and uid_of(obj):  # Helm's records are read often, and are slow to decode
                version = uid_of(obj), hash(str(obj.get("data")) + str(obj.get("stringData")))
                if version in self._secrets_read:
                    continue
                read.add(version)
            for value, is_identifier in secrets_in(obj):
                self._add(value, is_identifier)
        self.spare(names)
        self._secrets_read |= read

    def learn_values(self, values: Object) -> None:
        """Takes the passwords and tokens from Helm values, vaulted or not."""
        self.add(*passwords_in_values(values))

    def spare(self, names: Iterable[str]) -> None:
        """Names of objects are public, also where a Secret repeats one as a host or user name."""
        self._public.update(set(filter(_OBJECT_NAME.fullmatch, names)))

    def knows(self, text: str) -> bool:
        """Whether the text holds a value that this Redactor was told of."""
        return any(self._values_in(text, with_parts=False)) or any(self._words_in(text))

    def text(self, text: str) -> str:
        """For all that is quoted: a log, a server's message, a program's output. Call it before you cut or wrap."""
        return _masked(text, [*self._values_in(text), *self._words_in(text), *credentials_in(text)])

    def strictly(self, text: str, pod: Object, config_maps: Iterable[Object] = ()) -> str:
        """For the output of a pod whose Secrets are not known: only common words and the pod's own names stay."""
        text = self.text(text)
        public = strings_in([pod.get("metadata"), pod.get("spec"), *(item.get("data") for item in config_maps)])
        return _masked(text, unknown_words(text, public, self._public))

    def data(self, value: Any, is_prose: bool | None = None) -> Any:
        """The last net, for a whole result or one of our own messages. It leaves words alone, as most are our own."""
        if isinstance(value, str):
            if is_prose is False:
                return _masked(value, self._values_in(value, with_parts=False))
            return _masked(value, [*self._values_in(value), *self._quoted_words_in(value), *credentials_in(value)])
        if isinstance(value, dict):
            return {self.data(key, False): self.data(item, key in _PROSE_FIELDS) for key, item in value.items()}
        if isinstance(value, (list, tuple)):
            return [self.data(item, bool(is_prose)) for item in value]
        return value

    def _add(self, secret: str, is_identifier: bool) -> None:
        if (secret, is_identifier) in self._known:
            return
        whole = secret.strip()
        values = {whole, *credentials_inside(whole)}
        for value in values:
            # Templates change a value's case where a name needs that. A short one could turn into a log's INFO.
            cases = [value.lower(), value.upper()] if len(value) >= _SHORTEST_DISTINCTIVE else []
            for form in {value, *quotings(value), *cases, *([value.lower()] if _BASE64.fullmatch(value) else [])}:
                self._add_value(form, is_identifier, in_parts=not _has_ordinary_parts(value))
        for form in {form for value in (secret, *values) for form in base64_forms(value)}:
            if len(form) >= SHORTEST_ENCODING:
                self._distinctive.add(form, in_parts=True)
        # Logs and YAML break a key or a configuration file into lines.
        for line in {line.strip() for line in whole.splitlines()} - {whole}:
            if len(line) >= _SHORTEST_DISTINCTIVE and not line.startswith("-----"):
                self._add_value(line, is_identifier, in_parts=bool(_BASE64.fullmatch(line)))
        self._known.add((secret, is_identifier))

    def _add_value(self, value: str, is_identifier: bool, in_parts: bool) -> None:
        if len(value) < _SHORTEST or value.lower() in NEVER_SECRET:
            return
        if len(value) >= _SHORTEST_DISTINCTIVE and not _COULD_BE_A_WORD.fullmatch(value):
            self._distinctive.add(value, in_parts and not is_identifier)
            return
        self._words.add(value)
        is_common = value.lower() in COMMON_VALUES or is_common_word(value) or _NUMBER_OR_VERSION.fullmatch(value)
        if len(value) >= _SHORTEST_RARE and not is_identifier and not is_common:
            self._rare_words.add(value)

    def _is_part_of_a_name(self, text: str) -> bool:
        if self._joined_public[0] != len(self._public):
            self._joined_public = len(self._public), "\n".join(self._public.copy())
        return text in self._joined_public[1]

    def _values_in(self, text: str, with_parts: bool = True) -> Iterator[Span]:
        for start, end, whole in self._distinctive.find(text):
            found = text[start:end]
            if found not in self._public if whole else with_parts and not self._is_part_of_a_name(found):
                yield start, end

    def _words_in(self, text: str) -> Iterator[Span]:
        for word in self._words - self._public:
            if word not in text:
                continue
            if word not in self._rare_words or self._is_part_of_a_name(word):
                pattern = rf"(?<![\w./-]){re.escape(word)}(?![\w/-]|\.\w)"
            elif word.isalpha() and len(word) < _SHORTEST_DISTINCTIVE:
                pattern = rf"(?<![a-z]){word}(?![a-z])"
            else:
                pattern = re.escape(word)
            yield from (found.span() for found in re.finditer(pattern, text))

    def _quoted_words_in(self, text: str) -> Iterator[Span]:
        """In a sentence of ours, a rare word is a value when it follows a double quote, an equals sign or a colon."""
        for word in self._rare_words.copy():
            if word in text and not self._is_part_of_a_name(word):
                yield from (found.span() for found in re.finditer(rf'(?<=["=:]){re.escape(word)}', text))


def strings_in(value: Any) -> Iterator[str]:
    """Every string among the leaves of some data."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list, tuple)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def _has_ordinary_parts(value: str) -> bool:
    """An address or a configuration file is secret as a whole, but its hosts and words appear elsewhere too."""
    return bool(_ADDRESS.fullmatch(value) or _SETTINGS.search(value))


def _masked(text: str, spans: Iterable[Span]) -> str:
    """All spans are found before any is replaced, so secrets that overlap leave nothing of each other."""
    pieces: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start > position or not pieces:
            pieces += [text[position:start], MASK]
        position = max(position, end)
    return "".join(pieces) + text[position:]
