story: >
  The only node is reserved by a taint, and the toleration has another value.
settle: 5
causes: [{object: [Deployment/gpu], says: ['team=ml:NoSchedule', team=ai]}]
then:
  - {kubectl: [taint, node, "@NODE@", 'team=ml:NoSchedule']}
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: gpu}
        spec:
          selector: {matchLabels: {app: gpu}}
          template:
            metadata: {labels: {app: gpu}}
            spec:
              tolerations: [{key: team, value: ai, effect: NoSchedule}]
              containers: [{name: app, image: 'busybox:1.36', command: [httpd, -f, -p, '8080']}]
undo: [{kubectl: [taint, node, "@NODE@", team-]}]
alone: true
findings:
  - error taint-not-tolerated Deployment/gpu
---
apiVersion: v1
kind: ConfigMap
metadata: {name: unused}
