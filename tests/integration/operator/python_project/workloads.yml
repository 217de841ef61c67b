---
# What stateful_operator.yml leaves out: each entry needs other imports and other expressions.
name: shapes
domain: example.com
apis:
  - group: web
    version: v1
    kind: Site
    spec:
      pages: {type: object, additionalProperties: {type: string}}
      banner: {type: string, default: hello}
      resources: {type: ResourceRequirements}
    workload:
      image: busybox
      ports: [{name: http, port: 8080}, {name: metrics, port: 9090}]
      resources_from: resources
      config:
        - {name: pages, mount: /pages, from_spec: pages, files: {index.html: hi}}
        - {name: banner, mount: /banner, from_spec: banner, file: banner.txt}
      secrets: [{name: unused}]
  - {group: web, version: v1alpha1, kind: Ledger, scope: Cluster, spec: {note: {type: string}}}
  - group: web
    version: v1
    kind: Ledger
    scope: Cluster
    storage: true
    spec: {note: {type: string}, disk: {type: quantity}}
    workload:
      kind: StatefulSet
      image: busybox
      retention: Delete
      volumes: [{name: data, mount: /data, size_from: disk, storage_class: fast}]
  - group: web
    version: v1
    kind: Export
    spec: {site: {type: reference, kind: Site}, ledger: {type: reference, kind: Ledger}}
    workload:
      kind: Job
      image: busybox
      volumes: [{name: out, mount: /out}]
      config: [{name: script, mount: /script, files: {run.sh: "true"}}]
      secrets: [{name: key, env: KEY}]
  - group: web
    version: v1
    kind: Upload
    spec: {export: {type: reference, kind: Export, required: true}}
    workload:
      kind: Job
      image: busybox
      volumes: [{name: out, mount: /in, volume_of: export}]
  - {group: web, version: v1, kind: Ping, workload: {kind: Job, image: busybox}}
