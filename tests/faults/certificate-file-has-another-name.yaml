source: https://github.com/kubernetes/kubernetes/issues/42987
story: nginx opens nginx.crt in a folder where a Secret is mounted whose keys are tls.crt and tls.key.
settle: 90
findings:
- error container-crashes Deployment/front
causes:
- object: [Deployment/front, Secret/front-tls]
  says: [nginx\.crt, front-tls, tls\.crt]
---
apiVersion: v1
kind: Secret
metadata: {name: front-tls}
stringData: {tls.crt: stand-in certificate, tls.key: stand-in key}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: front}
spec:
  replicas: 1
  selector:
    matchLabels: {app: front}
  template:
    metadata:
      labels: {app: front}
    spec:
      terminationGracePeriodSeconds: 1
      volumes:
      - name: tls
        secret: {secretName: front-tls}
      containers:
      - name: nginx
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          echo '/docker-entrypoint.sh: Configuration complete; ready for start up'
          F=/etc/nginx/ssl/nginx.crt; [ -f $F ] && exec httpd -f -p 8443
          echo "nginx: [emerg] cannot load certificate \"$F\": BIO_new_file() failed (SSL: error:80000002:system library::No such file or directory:calling fopen($F, r) error:10000080:BIO routines::no such file)"
          exit 1
        ports:
        - {containerPort: 8443}
        volumeMounts:
        - {name: tls, mountPath: /etc/nginx/ssl}
