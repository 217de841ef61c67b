---
name: A Backup can be read
goal: A Backup runs to its end, and another server reads a key from its file.
variables: {domain: example.com}
steps:
  - apply:
      apiVersion: db.${domain}/v1
      kind: Redis
      metadata: {name: store}
  - ready: redises.db.${domain}/store
  - exec: {target: pod/store-0, command: redis-cli set order 42, stdout: OK}
  - apply:
      apiVersion: db.${domain}/v1alpha1
      kind: Backup
      metadata: {name: nightly}
      spec: {redis: store}
  - expect:
      target: backups.db.${domain}/nightly
      match: {status: {phase: Succeeded, result: 1 keys read}}

  - name: Start another server on the Backup's volume
    apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: reader}
      spec:
        containers:
          - name: redis
            image: redis:7
            command: [redis-server, --dir, /backup, --save, ""]
            volumeMounts: [{name: backup, mountPath: /backup, readOnly: true}]
        volumes:
          - {name: backup, persistentVolumeClaim: {claimName: backup-nightly}}
  - ready: pod/reader
  - exec: {target: pod/reader, command: redis-cli get order, stdout: "42", retry: true}

  - delete: [pod/reader, "backups.db.${domain}/nightly"]
  - name: The volume outlives the Backup, so delete it too
    delete: {target: persistentvolumeclaim/backup-nightly, restore: false}
