---
galaxy_info:
  author: seatrial.k8s contributors
  description: Find the faults that other values would show in a chart.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
allow_duplicates: true
