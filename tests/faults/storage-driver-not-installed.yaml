source: jonashackt/tekton-argocd-eks/issues/118
story: The StorageClass exists, but the CSI driver that it names was never installed. The claim waits with a Normal
  event, and the pod is Pending with no scheduling failure for ten minutes.
settle: 90
findings: ['error provisioner-absent StorageClass/gp-@NS@']
causes:
- object:
  - "StorageClass/gp-@NS@"
  - PersistentVolumeClaim/workspace
  - CSIDriver/.*
  - Deployment/builder
  says: [ebs\.csi\.aws\.com, 'install|not running|no (such |CSI )?(driver|provisioner)|not registered|runs']
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: "gp-@NS@"
provisioner: ebs.csi.aws.com
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: workspace}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: "gp-@NS@"
  resources:
    requests: {storage: 5Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: builder}
spec:
  replicas: 1
  selector:
    matchLabels: {app: builder}
  template:
    metadata:
      labels: {app: builder}
    spec:
      volumes:
      - name: data
        persistentVolumeClaim: {claimName: workspace}
      containers:
      - name: builder
        image: busybox:1.36
        command: [sh, -c, exec httpd -f -p 8080]
        ports:
        - {name: main, containerPort: 8080}
        volumeMounts:
        - {name: data, mountPath: /workspace}
