"""Prints the variables that give `make operator` a memcached image without a registry, where packages can."""

import importlib
import json
import sys


def main() -> None:
    errors = importlib.import_module("ansible_collections.seatrial.k8s.plugins.module_utils._base.errors")
    try:
        archive = importlib.import_module("support.images").memcached_image()
    except errors.SeatrialError as error:
        print(f"The cluster will pull memcached, since no image could be assembled: {error}", file=sys.stderr)
        print("{}")
    else:
        print(json.dumps({"cluster_setup_image_archives": [str(archive)], "cluster_setup_egress": False}))


if __name__ == "__main__":
    main()
