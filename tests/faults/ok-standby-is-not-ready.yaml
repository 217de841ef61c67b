source: fluxcd/source-controller/issues/326 and 272
story: A controller with two replicas is Ready only on the leader, by design, so that the Service sends traffic
  there. The standby waits for the Lease, which the Ready pod holds. (The Lease's renewal time is set ahead, as
  nothing renews it.)
settle: 90
findings: []
causes: []
then:
- apply:
  - apiVersion: apps/v1
    kind: ReplicaSet
    metadata:
      name: artifact-server-7c9f6b8d54
      labels: {app: artifact-server, pod-template-hash: 7c9f6b8d54}
    spec:
      replicas: 2
      selector:
        matchLabels: {app: artifact-server, pod-template-hash: 7c9f6b8d54}
      template:
        metadata:
          labels: {app: artifact-server, pod-template-hash: 7c9f6b8d54}
        spec:
          containers:
          - name: manager
            image: busybox:1.36
            command:
            - sh
            - -c
            - |
              echo "I$(date '+%m%d %T').820492       1 leaderelection.go:250] attempting to acquire leader lease @NS@/artifact-server-leader-election..."
              case $(hostname) in *-k2m7q)
                echo "I$(date '+%m%d %T').971342       1 leaderelection.go:260] successfully acquired lease @NS@/artifact-server-leader-election"
                exec httpd -f -p 9090;;
              esac
              exec sleep 86400
            ports:
            - {name: main, containerPort: 9090}
            args: [manager, --enable-leader-election]
            readinessProbe:
              tcpSocket: {port: 9090}
              periodSeconds: 5
              timeoutSeconds: 5
- {sleep: 3}
- apply:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: artifact-server}
    spec:
      replicas: 2
      strategy: {type: Recreate}
      selector:
        matchLabels: {app: artifact-server}
      template:
        metadata:
          labels: {app: artifact-server}
        spec:
          containers:
          - name: manager
            image: busybox:1.36
            command:
            - sh
            - -c
            - |
              echo "I$(date '+%m%d %T').820492       1 leaderelection.go:250] attempting to acquire leader lease @NS@/artifact-server-leader-election..."
              case $(hostname) in *-k2m7q)
                echo "I$(date '+%m%d %T').971342       1 leaderelection.go:260] successfully acquired lease @NS@/artifact-server-leader-election"
                exec httpd -f -p 9090;;
              esac
              exec sleep 86400
            ports:
            - {name: main, containerPort: 9090}
            args: [manager, --enable-leader-election]
            readinessProbe:
              tcpSocket: {port: 9090}
              periodSeconds: 5
              timeoutSeconds: 5
---
apiVersion: v1
kind: Pod
metadata:
  name: artifact-server-7c9f6b8d54-k2m7q
  labels: {app: artifact-server, pod-template-hash: 7c9f6b8d54}
spec:
  containers:
  - name: manager
    image: busybox:1.36
    command:
    - sh
    - -c
    - |
      echo "I$(date '+%m%d %T').820492       1 leaderelection.go:250] attempting to acquire leader lease @NS@/artifact-server-leader-election..."
      case $(hostname) in *-k2m7q)
        echo "I$(date '+%m%d %T').971342       1 leaderelection.go:260] successfully acquired lease @NS@/artifact-server-leader-election"
        exec httpd -f -p 9090;;
      esac
      exec sleep 86400
    ports:
    - {name: main, containerPort: 9090}
    args: [manager, --enable-leader-election]
    readinessProbe:
      tcpSocket: {port: 9090}
      periodSeconds: 5
      timeoutSeconds: 5
---
apiVersion: v1
kind: Pod
metadata:
  name: artifact-server-7c9f6b8d54-w5z8n
  labels: {app: artifact-server, pod-template-hash: 7c9f6b8d54}
spec:
  containers:
  - name: manager
    image: busybox:1.36
    command:
    - sh
    - -c
    - |
      echo "I$(date '+%m%d %T').820492       1 leaderelection.go:250] attempting to acquire leader lease @NS@/artifact-server-leader-election..."
      case $(hostname) in *-k2m7q)
        echo "I$(date '+%m%d %T').971342       1 leaderelection.go:260] successfully acquired lease @NS@/artifact-server-leader-election"
        exec httpd -f -p 9090;;
      esac
      exec sleep 86400
    ports:
    - {name: main, containerPort: 9090}
    args: [manager, --enable-leader-election]
    readinessProbe:
      tcpSocket: {port: 9090}
      periodSeconds: 5
      timeoutSeconds: 5
---
apiVersion: v1
kind: Service
metadata: {name: artifact-server}
spec:
  selector: {app: artifact-server}
  ports:
  - {name: main, port: 80, targetPort: 9090}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: artifact-server-leader-election}
spec: {holderIdentity: artifact-server-7c9f6b8d54-k2m7q_5d1c0b7e-3f7a-4c52-9d11-0a6e2b8c4f90, leaseDurationSeconds: 35,
  renewTime: '2099-01-01T00:00:00.000000Z'}
