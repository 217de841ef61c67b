---
variables: {image: "busybox:1.36", greeting: hello}
shared_steps:
  - apply: ../manifests/web.yaml
  - ready: [deployment/web, service/web]
