---
# A declaration with every feature, and with names and text that are valid but awkward.
name: awkward
domain: my-corp.example.com
repo: example.com/team/awkward/v2
apis:
  - group: net-ops
    version: v1
    kind: HTTPProxy
    description: "A \"proxy\" with {{ braces }}, `ticks` and */ in it.\n+kubebuilder:skip\nTODO 中文 👩\u200d💻"
    short_names: [hp, hpx]
    categories: [all-ops]
    required: [func]
    rules:
      - {rule: "!has(self.min) || self.min <= self.range", message: 'min must not pass "range"'}
    spec:
      type: {type: string, enum: ["on", "1", "a;b", 'say "hi"', Fast], default: Fast}
      func: {type: string, pattern: '^[a-z]{3}-\d+(\.[x`y])?$', immutable: true}
      range: {type: integer, default: 5, minimum: -3, maximum: 100, exclusiveMaximum: true}
      min: {type: integer, enum: [-1, 2, 4], minimum: -1}
      class: {type: boolean, default: false}
      namespace: {type: string, immutable: true, maxLength: 63, description: "+optional is text here"}
      list: {type: array, items: {type: string, minLength: 1}, default: [a, b], uniqueItems: true, maxItems: 8}
      str: {type: string, format: date-time}
      copy: {type: number, minimum: 0.5, multipleOf: 0.25, default: 1.5}
      deepCopy: {type: string, default: "line one\nline \\two ${HOME} 😀"}
      model_name: {type: string, webhook_only: true, default: small, enum: [small, large]}
      max-bytes: {type: integer, default: 5000000000, immutable: true}
      podIPs: {type: array, items: {type: string, format: ipv4}}
      tlsCA: {type: string, required: true, default: none}
      count: {type: integer, default: 2, maximum: 5}
      image: {type: string}
      labels: {type: object, additionalProperties: {type: string, maxLength: 63}, maxProperties: 4, default: {a: b}}
      matrix: {type: array, items: {type: array, items: {type: integer}, maxItems: 3}}
      groups: {type: object, additionalProperties: {type: array, items: {type: string}}}
      free: {type: object, default: {any: [1, {thing: true}]}}
      frees: {type: array, items: {type: object}}
      status:
        type: object
        description: Not the resource's status.
        default: {keep: 3}
        rules: [{rule: "self.keep != 13", message: unlucky}]
        properties:
          keep: {type: integer, default: 7}
          zone: {type: string, immutable: true}
      ports:
        type: array
        maxItems: 16
        x-kubernetes-list-type: map
        x-kubernetes-list-map-keys: [name]
        default: [{name: web}]
        items:
          type: object
          description: One "port".
          required: [name]
          rules: [{rule: "self.name != '' &&\n  self.port != 22"}]
          properties:
            name: {type: string, maxLength: 15}
            port: {type: integer, minimum: 1, maximum: 65535, default: 80}
      routes:
        type: object
        additionalProperties:
          type: object
          properties:
            weight: {type: integer, default: 1, minimum: 0}
    status:
      lastSync: {type: string, format: date-time}
    printer_columns:
      - {name: Type, jsonPath: .spec.type, description: 'The "type"'}
      - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Available")].status', priority: 1}
    workload:
      image: busybox:1.36
      image_from: image
      replicas_from: count
      command: [sh, -c, 'trap exit TERM; httpd -f -p 8080 & wait']
      env:
        PLAIN: 1
        FLAG: {from_spec: class}
        FUNC: {from_spec: func}
        NODE: {valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
      resources: {requests: {cpu: 1m, memory: 8Mi}, limits: {memory: 64Mi}}
      port: 8080
      pods_field: podNames
    owns: [ConfigMap, Deployment, NetworkPolicy, Person]
    webhooks: [defaulting, validation]
  - group: apps
    version: v1
    kind: Person
    webhooks: [validation]
  - group: apps
    version: v2beta1
    kind: Person
  - group: type
    version: v1alpha1
    kind: ClusterPolicy
    scope: Cluster
    workload:
      image: busybox:1.36
      command: [sh, -c, 'trap exit TERM; sleep 3600 & wait']
    owns: [ClusterRole]
    webhooks: [defaulting]
