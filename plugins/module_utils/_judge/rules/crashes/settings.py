# SPDX-License-Identifier: GPL-3.0-or-later
"""Ties the names in a fatal line to the variables, arguments and files that supply them."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from ...._base.objects import name_of
from ...._base.suggest import nearest
from ...facts.mounts import mount_at, mount_note
from ...facts.pod_references import environment_references, keys_of, volume_references
from ...messages.quotes import quotes_in, repeats
from ...wording import cut, listed
from .crash import Crash, Hint

_FLAG = re.compile(r"(?<![\w>-])--?[A-Za-z][\w.:+-]*\w")
_VARIABLE = re.compile(r"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b|(?:(?<=['\"{$])|(?<=variable )|(?<=var ))[A-Z]{3,}\b")
_NO_VARIABLE = re.compile(r"ERR_\w+|ERROR|FATAL|CRITICAL|SEVERE|PANIC|WARN(ING)?|INFO|DEBUG|GET|POST|PUT")
_PROPERTY = re.compile(
    r"(?:(?<=placeholder ['\"])|(?<=property ['\"])|(?<=variable ['\"]))[a-z][\w.-]+|\w+(?= \| [Ff]ield required)"
)
_IS_UNSET = (
    r"not (been )?(set|specified|provided|configured)|unset|missing|required|undefined|not defined|must (be|spec|set)"
    r"|empty|KeyError|unbound|placeholder|env\w* var.*not found|(need to|please) (set|specify|define)"
)
_IS_REJECTED = (
    r"unknown|unrecogni[sz]ed|not defined|unsupported|invalid|illegal|unexpected|\bbad |must be|not (a )?valid"
    r"|pars(e|ing)|convert|Format|syntax|no such (option|flag)|unmarshal|no longer|removed|contains errors"
)
_CODE = re.compile(r"\.(py|[cm]?js|ts|rb|php|sh|jar|war|dll)$|/(package\.json|Gemfile)$|/bin/")
_IS_ABSENT = r"no ?such ?file|not exist|not ?found|ENOENT|(can|could)(not| not|'t) (find|open)|unable to open"


def unset_variable(crash: Crash) -> Hint | None:
    # Frameworks read a property such as ledger.db-url from the variable LEDGER_DB_URL.
    names = [*_VARIABLE.findall(crash.reason), *map(_as_variable, _PROPERTY.findall(crash.reason))]
    unset = [name for name in names if not _has_value(crash, name) and not _NO_VARIABLE.fullmatch(name)]
    if not unset or not crash.says(_IS_UNSET):
        return None
    name, namespace = unset[0], crash.container.namespace
    if name in crash.settings:
        note = f" The environment variable {crash.settings[name].describe(name).rstrip('=')} is empty."
        return Hint("container-crashes", note, f"Give {name} a value.")
    note, fix = f" The environment variable {name} is not set in this container.", f"Set {name} in the container's env"
    if near := nearest(name, crash.settings):
        note += f" The nearest is {crash.settings[near].describe(near)}."
    for ref in environment_references(crash.container.spec):
        if crash.view.absent(ref.kind, namespace, ref.name):
            note += f" The optional {ref.kind} {ref.name} does not exist."
        elif not ref.key:
            fix += f", or in {ref.kind} {ref.name}"
    return Hint("container-crashes", note, f"{fix}.")


def _has_value(crash: Crash, name: str) -> bool:
    """The values of Secrets, of most ConfigMap keys and of the downward API are not known."""
    if (setting := crash.settings.get(name)) and setting.holder:
        return setting.key not in setting.holder.get("emptyKeys", ())
    is_blank = any(v.get("name") == name and not v.get("valueFrom") for v in crash.container.spec.get("env") or ())
    return bool(setting and (setting.value or not is_blank))


def _as_variable(name: str) -> str:
    return re.sub(r"[.-]", "_", name).upper()


def missing_file(crash: Crash) -> Hint | None:
    if not crash.says(_IS_ABSENT) or not crash.paths or crash.says("host not found"):
        return None
    path = crash.paths[0]
    if path in _mounted_files(crash):
        return None  # the file is there, so it is something in it that was not found
    note, fix = origin_note(crash) + crash.mount, f"Correct the path or the mountPath, or provide {path}."
    if near := nearest(path, _mounted_files(crash), cutoff=0.7):
        fix = f"Use {near}, which is mounted, or provide {path}."
    elif mount_at(crash.container, path):
        fix += " A volume hides what the image has under its mount path. Use subPath to add a single file."
    if crash.mounts and not crash.mount:
        places = listed(f"{mount.spec.get('name')} at {mount.path}" for mount in crash.mounts)
        note += f" Its volumes are mounted elsewhere: {places}."
    return Hint("container-crashes", note, fix, may_be_remote=True)


def hidden_program(crash: Crash) -> Hint | None:
    """Code that is not found where a volume is mounted, or below a working directory that one covers."""
    if not crash.says(_IS_ABSENT + "|no module named|unable to access"):
        return None
    if crash.says(r"^exec /\S+: |interpreter|\\r"):
        return None  # the script is there, and its interpreter is not
    files, folder = _mounted_files(crash), crash.container.spec.get("workingDir")
    paths = [path for path in crash.sought_paths if _CODE.search(path)]
    if folder and not crash.sought_paths and crash.says(r"module|main class|jarfile|\./"):
        paths = [folder]
    for path in paths:
        mount = mount_at(crash.container, path)
        if not mount or path in files or (mount.path == path != folder) or nearest(path, files, cutoff=0.9):
            continue
        if path == folder and any(map(_CODE.search, files)):
            continue  # the volume brings the program, and what that imports is missing
        note = mount_note(crash.view, crash.container, path)
        note += f" It hides whatever image {crash.container.spec.get('image')} has under {mount.path}."
        fix = "Mount the volume at another path, or mount single files with subPath."
        fix += " If the volume is meant to bring the program, add what is missing to it."
        return Hint("container-crashes", note, fix, confidence="likely")
    return None


def _mounted_files(crash: Crash) -> dict[str, str]:
    """The path of each file that a ConfigMap or Secret supplies, and a phrase for its key."""
    files = {}
    for mount in (mount for mount in crash.mounts if mount.is_configuration):
        renamed = {item.get("key"): item.get("path") for item in mount.volume[mount.kind].get("items") or ()}
        for ref in volume_references(mount.volume):
            holder = crash.view.get(ref.kind, crash.container.namespace, ref.name) or {}
            for key in [ref.key] if ref.key else keys_of(holder):
                name, only = renamed.get(key) or key, mount.spec.get("subPath")
                if not only or only == name:
                    files[mount.path if only else posixpath.join(mount.path, name)] = (
                        f"key {key} of {ref.kind} {ref.name}"
                    )
    return files


def file_named(crash: Crash) -> str:
    """The key that holds the file which the log names, by its path or its base name."""
    files = _mounted_files(crash).items()
    named = (key for path, key in files if re.search(rf"\b{re.escape(posixpath.basename(path))}\b", crash.text))
    by_path = (key for path, key in files if path in crash.paths)
    return next(by_path, "") or ("" if crash.paths else next(named, ""))


def rejected_setting(crash: Crash) -> Hint | None:
    if not crash.says(_IS_REJECTED):
        return None
    line = "".join(f"line {number} of " for number in re.findall(r"(?:line |\.\w{3,4}:)(\d+)", crash.text)[:1])
    if key := file_named(crash):
        return Hint("container-crashes", f" That file is {key}.", f"Correct {line}{key}.")
    if origins := listed([*_origins(crash)] or _quoted_lines(crash), ""):
        fix = f"Correct or remove {origins}, to suit image {crash.container.spec.get('image')}."
        if re.search(r"\de\+\d\d\b", crash.message):
            fix += " Helm prints a large number with an exponent, unless the template passes it through int64."
        return Hint("container-crashes", f" That comes from {origins}.", fix)
    files = _mounted_files(crash)
    keys = [files[path] for path in crash.configured_paths if path in files]
    keys = keys or [key for key in files.values() if " of ConfigMap " in key]
    if keys and crash.says(r"config|directive|\b(yaml|toml|json)\b|\" variable"):
        fix = f"Correct {line if len(keys) == 1 else 'the setting in '}{listed(keys)}."
        return Hint("container-crashes", f" It reads its configuration from {listed(keys)}.", fix)
    return None


def _quoted_lines(crash: Crash) -> Iterator[str]:
    """The lines of mounted ConfigMaps that the log repeats, for a program that does not say which file it read."""
    mounted = _mounted_files(crash).values()
    for ref in (ref for mount in crash.mounts for ref in volume_references(mount.volume) if ref.kind == "ConfigMap"):
        for key, number in crash.quoted_keys(ref.name).items():
            if (place := f"key {key} of ConfigMap {ref.name}") in mounted:
                yield f"line {number} of {place}" if number else place


def last_resort(crash: Crash) -> Hint:
    origins = listed(_origins(crash), "")
    holders = (f"{s.holder['kind']} {name_of(s.holder)}" for s in crash.settings.values() if s.holder)
    note = origin_note(crash) + crash.mount
    if not note and (sources := listed(holders, "")):
        note = f" It takes variables from {sources}."
    fix = "Correct what the log names, in the program or its configuration."
    if re.search("no module named|cannot find module|ClassNotFound|NoClassDef|shared librar", crash.text, re.I):
        fix = f"Add what is missing to image {crash.container.spec.get('image')}, or use an image that has it."
    elif origins:
        fix = f"Check {origins} against what the log says."
    return Hint("container-crashes", note, fix, may_be_remote=True)


def origin_note(crash: Crash) -> str:
    origins = listed(_origins(crash), "")
    return f" What it names is set in {origins}." if origins else ""


def _origins(crash: Crash) -> Iterator[str]:
    """The fields that hold something which the log quotes. Names match whatever their case and separators."""
    text = re.sub(r"(choose from|one of|valid \w+( \w+){0,3} are).*", "", crash.message, flags=re.IGNORECASE)
    quotes = quotes_in(text)
    names = {*quotes, *(quote.split()[0] for quote in quotes), *_FLAG.findall(text), *crash.paths}
    names |= set(re.findall(r"(?:port |[\w\]]:)(\d{2,5})\b(?![:.]\d)", text))
    variables = {_as_variable(name.lstrip("-")) for name in names if len(name) > 3}
    for name, setting in crash.settings.items():
        is_named = re.search(rf"\b{re.escape(name)}\b", text) or any(f"_{name}".endswith(f"_{v}") for v in variables)
        is_repeated = repeats(text, setting.value)
        if setting.holder and setting.holder["kind"] == "ConfigMap" and not setting.value:
            is_repeated = setting.key in crash.quoted_keys(name_of(setting.holder))
        if is_named or is_repeated or any(_holds(word, names) for word in setting.value.split()):
            yield f"env {cut(setting.describe(name), 160)}"
    words = crash.command.split()
    for index, word in enumerate(words[1:], 1):
        if _holds(word, names):
            is_value = words[index - 1].startswith("-") and "=" not in words[index - 1] and not word.startswith("-")
            yield f"the argument {cut(' '.join(words[index - is_value : index + 1]), 160)}"
    user = crash.container.security("runAsUser")
    if user and re.search(rf"\b(uid|user( id)?)\W{{1,3}}{user}\b", text, re.IGNORECASE):
        yield f"runAsUser: {user}"


def _holds(word: str, names: set[str]) -> bool:
    """Whether a word such as `--name=value` or `-XX:+Name` has one of the names as its flag or its value."""
    parts = {word, *re.split(r"=|^-\w+:[+-]?", word.strip("\"';"))}
    return bool({part.lstrip("-") for part in parts} & {name.lstrip("-") for name in names} - {""})
