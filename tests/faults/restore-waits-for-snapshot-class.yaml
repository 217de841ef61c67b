source: https://github.com/kubernetes/minikube/issues/10139
story: A pod waits for a claim, the claim for the snapshot that it is restored from, and the snapshot names a class that
  nobody created. The storage driver is installed.
settle: 90
findings:
- error reference-missing VolumeSnapshot/nightly
causes:
- object: [VolumeSnapshot/nightly, VolumeSnapshotClass/.*]
  says: [hostpath-snapclass, not found|not exist|missing|create]
then:
- {sleep: 3}
- kubectl: [wait, --for=condition=Established, --timeout=90s, crd/volumesnapshots.snapshot.storage.k8s.io, crd/volumesnapshotclasses.snapshot.storage.k8s.io]
- apply:
  - apiVersion: snapshot.storage.k8s.io/v1
    kind: VolumeSnapshot
    metadata: {name: nightly}
    spec:
      volumeSnapshotClassName: hostpath-snapclass
      source: {persistentVolumeClaimName: orders}
- kubectl: [patch, volumesnapshots.snapshot.storage.k8s.io/nightly, --subresource=status, --type=merge, -p, '{"status":
      {"readyToUse": false, "error": {"time": "2026-12-28T09:00:00Z", "message": "Failed to get snapshot class with error
      volumesnapshotclass.snapshot.storage.k8s.io \"hostpath-snapclass\" not found"}}}']
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: volumesnapshots.snapshot.storage.k8s.io
  annotations: {api-approved.kubernetes.io: 'unapproved, stand-in for a test'}
spec:
  group: snapshot.storage.k8s.io
  scope: Namespaced
  names: {kind: VolumeSnapshot, plural: volumesnapshots}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: volumesnapshotclasses.snapshot.storage.k8s.io
  annotations: {api-approved.kubernetes.io: 'unapproved, stand-in for a test'}
spec:
  group: snapshot.storage.k8s.io
  scope: Cluster
  names: {kind: VolumeSnapshotClass, plural: volumesnapshotclasses}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    subresources:
      status: {}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: snapshot-controller}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "snapshot-controller-@NS@"
rules:
- apiGroups: [snapshot.storage.k8s.io]
  resources: ['*']
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: ['']
  resources: [secrets, services, events, configmaps]
  verbs: [get, list, watch, create, update, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "snapshot-controller-@NS@"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "snapshot-controller-@NS@"
subjects:
- kind: ServiceAccount
  name: snapshot-controller
  namespace: "@NS@"
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: snapshot-controller}
spec:
  replicas: 1
  selector:
    matchLabels: {app: snapshot-controller}
  template:
    metadata:
      labels: {app: snapshot-controller}
    spec:
      terminationGracePeriodSeconds: 1
      serviceAccountName: snapshot-controller
      containers:
      - name: manager
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          echo 'level=info msg="Starting workers"'
          exec sleep 86400
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: "pv-@NS@"
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  storageClassName: ''
  claimRef:
    namespace: "@NS@"
    name: orders
  hostPath:
    path: "/var/lib/volumes/@NS@"
    type: DirectoryOrCreate
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: orders}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: ''
  volumeName: "pv-@NS@"
  resources:
    requests: {storage: 1Gi}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: hostpath.csi.k8s.io}
spec: {attachRequired: false}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: "csi-@NS@"
provisioner: hostpath.csi.k8s.io
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: orders-restored}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: "csi-@NS@"
  dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: nightly}
  resources:
    requests: {storage: 1Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: orders-copy}
spec:
  replicas: 1
  selector:
    matchLabels: {app: orders-copy}
  template:
    metadata:
      labels: {app: orders-copy}
    spec:
      terminationGracePeriodSeconds: 1
      volumes:
      - name: data
        persistentVolumeClaim: {claimName: orders-restored}
      containers:
      - name: db
        image: busybox:1.36
        command: [sh, -c, exec httpd -f -p 8080]
        ports:
        - {containerPort: 8080}
        volumeMounts:
        - {name: data, mountPath: /data}
