import sys

import pytest

from integration.docs.project import Project


@pytest.fixture
def project(tmp_path, tmp_path_factory, kubeconfig, client):
    project = Project(tmp_path, kubeconfig, client)
    # Where Python is told to keep no bytecode, each task would compile the collection anew.
    if sys.dont_write_bytecode:
        project.env.update(
            PYTHONDONTWRITEBYTECODE=None, PYTHONPYCACHEPREFIX=tmp_path_factory.getbasetemp() / "bytecode"
        )
    yield project
    project.remove()
