# SPDX-License-Identifier: GPL-3.0-or-later
"""What charts commonly assume of a cluster: CRDs, cert-manager, a metrics server and an ingress controller.

`catalog` pins each add-on to a commit of its upstream. `manifests` and `images` keep its files and its images in the
cache. `plan` reads what the cluster lacks of it, and `install` creates that. No object is ever changed or deleted.
"""
