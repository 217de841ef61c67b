---
name: Scales and heals
goal: A Deployment grows to three pods and replaces one that is deleted.
steps:
  - include: shared/web-is-up.yaml
  - scale: {target: deployment/web, replicas: 3}
  - expect: {target: pods, selector: app=web, count: 3, match: {status: {phase: Running}}}
  - events: {target: deployment/web, reason: ScalingReplicaSet, message: to 3}
  - delete: {target: pods, selector: app=web, count: 1}
    capture: {deleted: .metadata.name}
  - absent: pod/${deleted}
  - expect:
      target: deployment/web
      condition: Available
      match:
        status: {readyReplicas: ">= 3"}
        spec: {template: {spec: {containers: [{name: web, resources: {limits: {memory: {$lte: 64Mi}}}}]}}}
      for: 1s
