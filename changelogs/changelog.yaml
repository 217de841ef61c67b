---
ancestor: null
releases:
  1.0.0:
    release_date: "2026-12-25"
    changes:
      release_summary: >-
        The first release: throwaway clusters, chart verification, scenarios, root-cause diagnosis, reports,
        and an operator scaffold.
  1.1.0:
    release_date: "2026-12-25"
    changes:
      release_summary: Whole chart repositories in CI, and clusters on inventory hosts.
      minor_changes:
        - The playbook and role ``charts``, with the modules ``charts_verify`` and ``charts_report``.
        - The provider ``hosts`` of ``cluster_setup``, and the inventory plugin ``eggo``.
        - helm_verify - with the stages ``test`` and ``upgrade``, the chart's tests also run after the upgrade.
