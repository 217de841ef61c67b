---
galaxy_info:
  author: seatrial.k8s contributors
  description: Test the charts of a repository in parallel, and write one summary.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
allow_duplicates: true
