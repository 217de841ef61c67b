"""Programs for tests, found or installed by the product's own code."""

import functools

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.api import ProgramSettings, find_program


@functools.cache
def program(name):
    return find_program(name, ProgramSettings())
