"""Add-ons whose upstream is a git repository that the test makes."""

import subprocess

from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.addons.catalog import Addon, Source
from support.charts import write_chart


def published(repository, *objects, **fields):
    """With a `namespace` the objects are a chart's templates, and without one they are a folder of CRDs."""

    def git(*words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgSign=false"]
        return subprocess.check_output(["git", *identity, *words], cwd=repository, text=True).strip()

    write_chart(repository / "chart", *objects)
    git("init", "--quiet")
    git("add", ".")
    git("commit", "--quiet", "--message=Release")
    git("tag", "v1")
    folder = "chart" if fields.get("namespace") else "chart/templates"
    return Addon("widgets", "v1", Source(repository.as_uri(), "v1", git("rev-parse", "HEAD"), folder), **fields)
