import pytest

from integration.docs.project import Project


@pytest.fixture
def project(tmp_path, kubeconfig, client):
    project = Project(tmp_path, kubeconfig, client)
    yield project
    project.remove()
