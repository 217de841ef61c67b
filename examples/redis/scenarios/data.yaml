---
name: Redis keeps its data
goal: A key outlives the pod, a change of configuration and the resource itself.
variables: {domain: example.com}
steps:
  - apply: &redis
      apiVersion: db.${domain}/v1
      kind: Redis
      metadata: {name: store}
  - ready: redises.db.${domain}/store
  - name: A client without the password is refused
    exec: {target: pod/store-0, command: env -u REDISCLI_AUTH redis-cli -h store ping, stdout: NOAUTH, retry: true}
  - exec: {target: pod/store-0, command: redis-cli -h store set order 42, stdout: OK}

  - delete: {target: pod/store-0, wait: true}
  - ready: pod/store-0
  - name: The key outlives the pod
    exec: &read {target: pod/store-0, command: redis-cli get order, stdout: "42"}

  - patch:
      target: redises.db.${domain}/store
      patch: {spec: {config: maxmemory-policy allkeys-lru}}
  - name: The server takes the new configuration
    exec: {target: pod/store-0, command: redis-cli config get maxmemory-policy, stdout: allkeys-lru, retry: true}
  - ready: redises.db.${domain}/store
  - name: The key outlives the change
    exec: *read

  - delete: redises.db.${domain}/store
  - absent: pod/store-0
  - apply: *redis
  - ready: redises.db.${domain}/store
  - name: The key outlives the resource
    exec: *read
