---
name: Serves its page
goal: The Service answers, and a changed pod template reaches the pods.
variables: {greeting: welcome}
steps:
  - include: shared/web-is-up.yaml
  - logs: {target: deployment/web, matches: 'listening on port (\d+)', every: true}
    capture: {port: "groups[0]"}
  - http: {target: service/web, contains: "${greeting}"}
  - http: {target: deployment/web, port: "${port}", path: /info.json, json: {features: [search]}}
  - http: {target: service/web, path: /missing, status: 404}
  - run: kubectl set env deployment/web MODE=fast
  - expect: ./expected/rolled-out.yaml
  - ready: deployment/web
  - exec: {target: deployment/web, command: echo $MODE, stdout: {$eq: fast}}
