---
# A StatefulSet with every key, in three versions, and Jobs that refer to it. It runs on busybox.
name: stateful
domain: example.com
apis:
  - group: db
    version: v1alpha1
    kind: Store
    spec:
      size: {type: integer, default: 1}
      legacy: {type: string, example: kept}
      timeout: {type: integer, example: 5}
      users:
        type: array
        example: [{login: ann, shell: sh}]
        items: {type: object, properties: {login: {type: string}, shell: {type: string}}}
  - group: db
    version: v1beta1
    kind: Store
    spec:
      count: {type: integer, default: 1, renamed_from: size}
      accounts:
        type: array
        renamed_from: users
        items: {type: object, properties: {name: {type: string, renamed_from: login}}}
  - group: db
    version: v1
    kind: Store
    storage: true
    finalizer: true
    spec:
      replicas: {type: integer, default: 1, renamed_from: count}
      accounts:
        type: array
        items: {type: object, properties: {name: {type: string}, admin: {type: boolean}}}
      image: {type: string}
      disk: {type: quantity, default: 1Gi, immutable: true}
      class: {type: string}
      timeout: {type: duration, default: 30s}
      grace: {type: duration, immutable: true}
      surge: {type: int-or-string, example: 50%}
      quotas: {type: object, additionalProperties: {type: quantity}}
      delays: {type: array, items: {type: duration}}
      settings: {type: object, additionalProperties: {type: string, maxLength: 100}, example: {mode: fast}}
      extra: {type: string}
      resources: {type: ResourceRequirements, default: {requests: {cpu: 1m}}}
      tolerations: {type: array, items: {type: Toleration}}
      nodeSelector: {type: object, additionalProperties: {type: string}}
      token: {type: SecretKeySelector}
      motd: {type: ConfigMapKeySelector}
      pullSecrets: {type: array, items: {type: LocalObjectReference}}
    workload:
      kind: StatefulSet
      image: busybox:1.36
      image_from: image
      command: [sh, -c, 'trap exit TERM; httpd -f -p 8080 -h /data & wait']
      replicas_from: replicas
      port: 8080
      ports: [{name: gossip, port: 7946, protocol: UDP}]
      probes:
        liveness: {exec: {command: [test, -d, /data]}, periodSeconds: 30, timeoutSeconds: 20}
      disruption_budget: {maxUnavailable: 1}
      resources_from: resources
      tolerations_from: tolerations
      node_selector_from: nodeSelector
      volumes:
        - {name: data, mount: /data, size_from: disk, storage_class_from: class}
        - {name: tmp, mount: /tmp, ephemeral: true}
      config:
        - {name: settings, mount: /etc/store, from_spec: settings}
        - {name: conf, mount: /etc/conf, files: {main.conf: "a \"b\"\n"}, from_spec: extra, file: extra.conf}
      secrets: [{name: password, env: PASSWORD}, {name: key, mount: /etc/key}]
      env:
        TIMEOUT: {from_spec: timeout}
        EXTRA: {from_spec: extra}
        SURGE: {from_spec: surge}
        DISK: {from_spec: disk}
        TOKEN: {from_spec: token}
        MOTD: {from_spec: motd}
    webhooks: [defaulting, validation]
  - group: db
    version: v1
    kind: Backup
    spec:
      store: {type: reference, kind: Store, required: true}
      exitCode: {type: integer, default: 0}
    workload:
      kind: Job
      image: busybox:1.36
      command: [sh, -c, 'cp -r /data /backup; echo "$HOST ${PASSWORD:+set} $(ls /data)" >/dev/termination-log; exit $CODE']
      backoff_limit: 0
      deadline_seconds: 600
      env:
        HOST: {service_of: store}
        PASSWORD: {secret_of: store, secret: password}
        CODE: {from_spec: exitCode}
      volumes:
        - {name: backup, mount: /backup, size: 10Mi}
        - {name: data, mount: /data, volume_of: store}
  - group: db
    version: v1
    kind: Audit
    finalizer: true
    spec:
      backup: {type: reference, kind: Backup, required: true}
      previous: {type: reference, kind: Audit}
    owns: [Secret, ConfigMap]
