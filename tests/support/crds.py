"""Waiting for a new CRD."""

from support.hosts import wait_until


def wait_until_served(client, name):
    """`kubectl wait` fails on a CRD that has no conditions yet, and discovery lags behind the condition Established."""
    wait_until(lambda: client.discovery(refresh=True).by_name(name))
