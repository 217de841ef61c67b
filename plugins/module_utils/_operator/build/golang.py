# SPDX-License-Identifier: GPL-3.0-or-later
"""Generating, compiling and testing a Go operator, with the user's Go and its caches."""

from __future__ import annotations

import functools
import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..._base.files import scratch_folder
from ..._base.findings import ObjectRef
from ..._base.process import last_lines, run
from ..._base.progress import progress
from ..._clients.programs.api import ProgramSettings, find_program
from ..._clients.programs.cache import cached
from ..._cluster.archives import File, layer
from ..._judge.messages.explain import explain_error
from ..scaffold.manifests import CONTROLLER_GEN_VERSION
from .failures import NO_CLUSTER, SLOWEST_STEP, BuildFailed, failure
from .source import Source, write_if_changed

_CONTROLLER_GEN = f"sigs.k8s.io/controller-tools/cmd/controller-gen@{CONTROLLER_GEN_VERSION}"
_UNREACHABLE = re.compile(r'.*(?:Get "\w+://|reading \w+://|module lookup disabled|invalid proxy URL|GOPROXY list).*')
_VERSION = re.compile(r"\bgo ?(\d+)\.(\d+)(?:\.(\d+))?")


class GoProject:
    architectures = ("amd64", "arm64", "ppc64le", "riscv64", "s390x")

    def __init__(self, source: Source, params: Mapping[str, Any], settings: ProgramSettings) -> None:
        self.source, self.settings = source, settings
        self.folder = source.folder  # where Go runs; for someone else's project, a copy
        self._named_go = params.get("go_binary")
        proxy = params.get("go_proxy") if settings.allow_downloads else "off"
        self._env = {"CGO_ENABLED": "0", **({"GOPROXY": proxy} if proxy else {})}

    def generate(self) -> None:
        self._controller_gen(self.folder / "config", "object")

    def write_manifests(self, config: Path) -> None:
        self._controller_gen(config)

    def compile(self, architectures: list[str]) -> str:
        package = "./cmd" if any(self.source.folder.glob("cmd/*.go")) else "."
        for architecture in architectures:
            progress(f"compiling for {architecture}; the first build takes minutes")
            binary, target = self._binary(architecture), {"GOOS": "linux", "GOARCH": architecture}
            # No commit goes into the binary, so that the same code always gives the same tag.
            flags = ("-trimpath", "-buildvcs=false", "-ldflags=-s -w")
            self._go("build", *flags, "-o", str(binary), package, env=target)
        return f"{self._version} for {', '.join(architectures)}"

    def test(self) -> str:
        # kubebuilder's end-to-end suite builds images and installs into whatever cluster it finds.
        packages = [name for name in self._go("list", "./...").split() if not re.search("/test/e2e(/|$)", name)]
        progress("running go vet and go test")
        with scratch_folder() as scratch:
            self._check("go vet", ["vet", "-trimpath", *packages], {})
            output = self._check("go test", ["test", "-trimpath", "-vet=off", *packages], self._envtest(scratch))
        return f"go vet, and the tests of {len(re.findall('^ok ', output, re.MULTILINE))} packages"

    def layers(self, architecture: str, has_libc: bool) -> list[bytes | Path]:
        return [layer({"manager": File(self._binary(architecture), 0o755)})]

    def image_config(self, base_path: str) -> dict[str, Any]:
        return {"Entrypoint": ["/manager"]}

    def _binary(self, architecture: str) -> Path:
        return self.source.output / f"linux-{architecture}" / "manager"

    def _controller_gen(self, config: Path, *more: str) -> None:
        def install(folder: Path) -> None:
            self._go("install", "-trimpath", _CONTROLLER_GEN, env={"GOBIN": str(folder), "GOOS": "", "GOARCH": ""})

        program = cached(f"go/controller-gen-{CONTROLLER_GEN_VERSION}", "controller-gen", self.settings, install)
        self._go("list", "-deps", "./...")  # fetches the modules, and says so plainly if it cannot
        progress("running controller-gen")
        with scratch_folder() as scratch:
            # A path on its command line cannot hold every character, so it writes where ours are plain.
            folders = {"crd": "crd/bases", "rbac": "rbac", "webhook": "webhook"}
            outputs = [f'output:{generator}:dir="{scratch / folder}"' for generator, folder in folders.items()]
            generators = ["crd:allowDangerousTypes=true", "rbac:roleName=manager-role", "webhook", *more]
            argv = [str(program / "controller-gen"), *generators, "paths=./...", *outputs]
            done = run(argv, cwd=self.folder, env=self._environment, timeout=SLOWEST_STEP)
            if done.returncode:
                raise self._explained(
                    "controller-gen", done.stderr.partition("Error: not all generators")[0] or done.stderr
                )
            for path in scratch.rglob("*.yaml"):
                write_if_changed(config / path.relative_to(scratch), path.read_bytes())

    def _envtest(self, folder: Path) -> dict[str, str]:
        """The tests that kubebuilder writes start an API server of their own."""
        tests = (path for path in self.source.files() if path.endswith("_test.go"))
        if not any("controller-runtime/pkg/envtest" in self.source.text(path) for path in tests):
            return {}
        for name in ("etcd", "kube-apiserver", "kubectl"):
            (folder / name).symlink_to(find_program(name, self.settings))
        return {"KUBEBUILDER_ASSETS": str(folder), "USE_EXISTING_CLUSTER": "false", "GINKGO_NO_COLOR": "true"}

    def _check(self, what: str, arguments: list[str], env: dict[str, str]) -> str:
        done = self._run(arguments, {**NO_CLUSTER, **env})
        output = done.stdout + done.stderr
        if not done.returncode:
            return str(output)
        self._raise_if_unreachable(output)
        failed = re.findall(r"^\s*--- FAIL: (\S+)", output, re.MULTILINE)
        relevant = "\n".join(line for line in output.splitlines() if not line.startswith(("ok ", "? ", "go: down")))
        summary = f"{what} fails in {self.source.name}: {', '.join(failed[:5]) or last_lines(relevant)}"
        subject = ObjectRef("File", str(self.source.folder))
        raise failure(
            "operator-tests-failed", summary, "Fix the code or the test; `make test` runs them.", relevant, subject
        )

    def _go(self, *arguments: str, env: dict[str, str] | None = None) -> str:
        done = self._run(list(arguments), env or {})
        if done.returncode:
            raise self._explained(f"go {arguments[0]}", done.stderr)
        return str(done.stdout)

    def _run(self, arguments: list[str], env: dict[str, str]) -> Any:
        _ = self._version  # refuses a Go that is too old
        argv = [self._program, *arguments]
        return run(argv, cwd=self.folder, env={**self._environment, **env}, timeout=SLOWEST_STEP)

    def _explained(self, what: str, output: str) -> BuildFailed:
        self._raise_if_unreachable(output)
        known = [finding for finding in explain_error(output) if finding.code.startswith("go-")]
        if known:
            return BuildFailed(*known)
        return failure("operator-build-failed", f"{what} failed: {last_lines(output)}", "Fix what it names.", output)

    def _raise_if_unreachable(self, output: str) -> None:
        found = _UNREACHABLE.search(output)
        if found:
            proxy = run([self._program, "env", "GOPROXY"], env=self._env).stdout.strip()
            summary = f"The Go proxy ({proxy}) did not give a module that {self.source.name} needs: {found[0].strip()}"
            fix = "Set go_proxy to a proxy that this host reaches, with downloads allowed, or run `go mod vendor`."
            raise failure("build-dependencies-unavailable", summary, fix)

    @functools.cached_property
    def _environment(self) -> dict[str, str]:
        """controller-gen runs `go` itself."""
        return {**self._env, "PATH": os.pathsep.join([str(Path(self._program).parent), os.environ.get("PATH", "")])}

    @functools.cached_property
    def _program(self) -> str:
        program = shutil.which(self._named_go or "go")
        if not program:
            where = f"{self._named_go} is not a program" if self._named_go else "go is not on PATH"
            fix = f"Install Go {self._needed} or later, or name it in go_binary."
            raise failure("go-missing", f"Go is needed to build {self.source.name}, but {where}.", fix)
        return os.path.abspath(program)

    @functools.cached_property
    def _needed(self) -> str:
        found = re.search(r"^go (\d+\.\d+(\.\d+)?)", self.source.text("go.mod"), re.MULTILINE)
        return found[1] if found else "1.0"

    @functools.cached_property
    def _version(self) -> str:
        """Inside the module, where a Go that may fetch a newer toolchain does so."""
        inside = run([self._program, "version"], cwd=self.folder, env=self._env, timeout=SLOWEST_STEP)
        said = inside.stdout or run([self._program, "version"], env={"GOTOOLCHAIN": "local"}, cwd="/").stdout
        found = _VERSION.search(said)
        if found and [int(part or 0) for part in found.groups()] < [int(part) for part in self._needed.split(".")]:
            summary = f"{self._program} is {found[0]}, which is too old: {self.source.name} needs Go {self._needed}."
            fix = "Install a newer Go, name one in go_binary, or let GOTOOLCHAIN=auto fetch it."
            raise failure("go-version", summary, fix, inside.stderr, ObjectRef("File", "go.mod"))
        return found[0] if found else "go"
