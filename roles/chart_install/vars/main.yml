---
# Only chart_install_state removes a release, so uninstall is left out of the stages of one that is present.
_chart_install_fixed:
  absent: {stages: [uninstall]}
  rollback: {release_state: rollback}
  present:
    stages: >-
      {{ (chart_install_stages.split(',') if chart_install_stages is string else chart_install_stages)
         | map('trim') | reject('eq', 'uninstall') | list }}
