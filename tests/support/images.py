"""Test images, assembled from packaged programs. Each function returns the path of a cached archive."""

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.api import (
    ProgramSettings,
    library_folders,
    packaged_program,
)
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.archives import File, Folder, Image, Link, layer
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.packaged_images import (
    SEARCH_PATH,
    busybox_archive,
    busybox_layer,
    cached_archive,
    program_entries,
)

SETTINGS = ProgramSettings()

NGINX_CONFIG = b"""\
daemon off;
user nobody nogroup;
pid /tmp/nginx.pid;
error_log stderr;
events {}
http { access_log off; server { listen 80; root /var/www; } }
"""


def busybox_image(*references):
    return busybox_archive(references or ["busybox:1.36", "busybox:latest"], SETTINGS)


def nginx_image(*references):
    """Serves a page on port 80. The default name is the one in the chart that `helm create` writes."""
    files = {
        "etc/nginx/nginx.conf": File(NGINX_CONFIG),
        "var/www/index.html": File(b"Welcome to nginx!\n"),
        "var/lib/nginx": Folder(0o1777),
        "var/log/nginx": Folder(0o1777),
    }
    return program_image("nginx", references or ["nginx:1.16.0"], files, {"Cmd": ["nginx"], "StopSignal": "SIGQUIT"})


def memcached_image(*references):
    return program_image("memcached", references or ["memcached:1.6"], {}, {"Cmd": ["memcached"], "User": "65534"})


def redis_image(*references):
    """The server and redis-check-rdb are one program, which goes by the name that it is called with."""
    root, client = packaged_program("redis-cli", SETTINGS)
    files = {
        **program_entries(client, "usr/bin/redis-cli", library_folders(root)),
        "usr/bin/redis-server": Link("redis-check-rdb"),
    }
    return program_image("redis-check-rdb", references or ["redis:7"], files, {"Cmd": ["redis-server"]})


def program_image(name, references, files, config):
    """busybox, with a program of the catalog in /usr/bin."""

    def build():
        root, path = packaged_program(name, SETTINGS)
        top = layer({**program_entries(path, f"usr/bin/{path.name}", library_folders(root)), **files})
        return Image(references, [busybox_layer(SETTINGS), top], {"Env": [SEARCH_PATH], **config})

    return cached_archive([*references, repr(files), repr(config)], SETTINGS, build)
