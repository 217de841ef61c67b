# SPDX-License-Identifier: GPL-3.0-or-later
"""Asking registries for an image's digest and platforms."""

from __future__ import annotations

import hashlib
import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from ..._base.errors import SeatrialError
from ..._base.image_names import DIGEST, ImageName
from ..._base.objects import Object, dig, each, mapping
from ..._base.suggest import nearest
from .credentials import ANONYMOUS, Credential, UserCredentials
from .options import Endpoint, ImageSettings
from .session import Busy, Denied, Session
from .transport import PARALLEL_REQUESTS, NoAnswer, trust_store

_MANIFEST_TYPES = (
    "application/vnd.oci.image.index.v1+json, application/vnd.docker.distribution.manifest.list.v2+json, "
    "application/vnd.oci.image.manifest.v1+json, application/vnd.docker.distribution.manifest.v2+json"
)
# A DNS lookup or a very slow answer can outlast the socket time-out, so all questions together have a deadline.
_TIME_OUTS_WITHOUT_PROGRESS = 3

Status = Literal["available", "not_checked", "denied", "missing"]
_BEST_FIRST: tuple[Status, ...] = ("available", "not_checked", "denied", "missing")


class Question(NamedTuple):
    image: ImageName
    pull_credentials: tuple[tuple[Endpoint, Credential], ...] = ()
    platforms: tuple[str, ...] | None = None  # those of an index whose manifests are looked up; by default all


@dataclass(frozen=True)
class Answer:
    status: Status
    host: str = ""
    reason: str = ""
    digest: str = ""
    platforms: tuple[str, ...] = ()
    missing_platforms: tuple[str, ...] = ()  # the index names them, but the registry does not hold them
    tried: tuple[Credential, ...] = ()  # the last one is the one that worked
    near_tag: str | None = None
    was_busy: bool = False  # for an earlier credential, which might otherwise have worked


def ask_registries(
    questions: Iterable[Question], settings: ImageSettings, user: UserCredentials
) -> dict[Question, Answer]:
    """All at once, a few requests to each registry at a time."""
    asked = list(dict.fromkeys(questions))
    if not asked:
        return {}
    trusted = trust_store(settings)
    endpoints = {endpoint for question in asked for endpoint in settings.endpoints(question.image.registry)}
    sessions = {endpoint: Session(endpoint, settings, trusted) for endpoint in endpoints}
    slots = {question.image.registry: threading.Semaphore(PARALLEL_REQUESTS) for question in asked}
    answers: dict[Question, Answer] = {}

    def ask(question: Question) -> None:
        with slots[question.image.registry]:
            found = []
            for endpoint in settings.endpoints(question.image.registry):
                found.append(_ask_endpoint(question, endpoint, sessions[endpoint], user))
                if found[-1].status == "available":
                    break
            answers[question] = min(found, key=lambda answer: _BEST_FIRST.index(answer.status))

    threads = [threading.Thread(target=ask, args=(question,), daemon=True) for question in asked]
    for thread in threads:
        thread.start()
    _wait(threads, answers, settings.timeout * _TIME_OUTS_WITHOUT_PROGRESS)
    late = Answer("not_checked", reason="its registry did not finish answering in time")
    return {question: answers.get(question, late) for question in asked}


def _wait(threads: list[threading.Thread], answers: dict[Question, Answer], patience: float) -> None:
    count, deadline = 0, time.monotonic() + patience
    for thread in threads:
        while thread.is_alive() and time.monotonic() < deadline:
            thread.join(0.1)
            if len(answers) > count:
                count, deadline = len(answers), time.monotonic() + patience


def _ask_endpoint(question: Question, endpoint: Endpoint, session: Session, user: UserCredentials) -> Answer:
    repository = endpoint.repository_of(question.image)

    def credentials() -> Iterator[Credential]:
        """A node's credentials are tried first, to learn whether they are enough."""
        yield from (credential for place, credential in question.pull_credentials if place == endpoint)
        yield ANONYMOUS
        yield from user.find(endpoint.host, repository)

    tried: list[Credential] = []
    answer, busy = Answer("denied"), ""
    try:
        for credential in credentials():
            tried.append(credential)
            try:
                answer = _Repository(session, repository, credential).describe(question)
            except Busy as error:
                busy = str(error)
            except Denied as error:
                answer = answer if answer.status == "missing" else Answer("denied", reason=str(error))
            # Some registries tell anonymous clients that a private repository does not exist.
            if answer.status == "available":
                break
    except SeatrialError as error:
        answer = Answer("not_checked", reason=str(error))
    if busy and answer.status != "available":
        answer = Answer("not_checked", reason=busy)
    return replace(answer, host=endpoint.host, tried=tuple(tried), was_busy=bool(busy))


def has_platform(platforms: Iterable[str], wanted: str) -> bool:
    """A platform with no variant stands for any, and arm64 has v8 where it names none."""
    spellings = (f"{platform}/v8" if platform.endswith("/arm64") else platform for platform in platforms)
    return any(f"{platform}/".startswith(f"{wanted}/") for platform in spellings)


class _Repository(NamedTuple):
    session: Session
    name: str
    credential: Credential

    def describe(self, question: Question) -> Answer:
        image = question.image
        path = f"manifests/{image.digest or image.tag}"
        response = self.session.request("GET", self.name, path, self.credential, _MANIFEST_TYPES)
        if response.status == 404:
            near_tag = None if image.digest else nearest(image.tag, self._tags())
            return Answer("missing", reason=response.complaint, near_tag=near_tag)
        manifest = response.json()
        if response.status != 200 or "schemaVersion" not in manifest:
            raise NoAnswer(f"{self.session.host} answered with no image manifest ({response.complaint})")
        algorithm = image.digest.partition(":")[0] or "sha256"
        digest = f"{algorithm}:{hashlib.new(algorithm, response.body).hexdigest()}"
        if image.digest not in ("", digest):
            return Answer("missing", reason=f"it serves other content, {digest}, under that digest")
        if "manifests" in manifest:
            return self._describe_index(manifest, digest, question.platforms)
        return self._describe_single(manifest, digest)

    def _describe_index(self, index: Object, digest: str, wanted: tuple[str, ...] | None) -> Answer:
        entries = {_platform_of(mapping(entry, "platform")): entry for entry in each(index, "manifests")}
        entries.pop("", None)  # attestations
        asked = [name for name in entries if wanted is None or any(has_platform([name], one) for one in wanted)]
        missing = [name for name in asked if self._fetch("HEAD", "manifests", entries[name]) is None]
        return Answer(
            "available", digest=digest, platforms=tuple(sorted({*entries} - {*missing})), missing_platforms=(*missing,)
        )

    def _describe_single(self, manifest: Object, digest: str) -> Answer:
        media_type = str(dig(manifest, "config", "mediaType") or "no configuration")
        if "image" not in media_type and "octet-stream" not in media_type:
            return Answer("missing", reason=f"it holds an artifact that is not a container image ({media_type})")
        config = self._fetch("GET", "blobs", mapping(manifest, "config"))
        if config is None:
            return Answer("missing", reason="it has the manifest but not the image's content")
        return Answer("available", digest=digest, platforms=tuple(filter(None, [_platform_of(config)])))

    def _fetch(self, method: str, store: str, descriptor: Object) -> Object | None:
        digest = str(descriptor.get("digest"))
        if not DIGEST.fullmatch(digest):
            return None
        response = self.session.request(method, self.name, f"{store}/{digest}", self.credential, _MANIFEST_TYPES)
        if response.status not in (200, 404):
            raise NoAnswer(f"{self.session.host} answered with {response.complaint}")
        return response.json() if response.status == 200 else None

    def _tags(self) -> list[str]:
        try:
            tags = self.session.request("GET", self.name, "tags/list?n=1000", self.credential).json().get("tags")
        except SeatrialError:
            return []
        return [str(tag) for tag in tags[:1000]] if isinstance(tags, list) else []


def _platform_of(description: Object) -> str:
    if description.get("architecture") in (None, "", "unknown"):
        return ""
    return "/".join(str(description[key]) for key in ("os", "architecture", "variant") if description.get(key))
