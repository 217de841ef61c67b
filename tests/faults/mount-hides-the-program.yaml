source: https://github.com/kubernetes/kubernetes/issues/44815
story: A ConfigMap with one settings file is mounted on /app, and hides the program that the image keeps there.
settle: 90
findings:
- error container-crashes Deployment/notes
causes:
- object: [Deployment/notes]
  says: [/app, hid|cover|shadow|mask|replac, subPath|another (path|folder|directory)]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: notes-settings}
data: {settings.json: '{"theme": "dark"}'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: notes}
spec:
  replicas: 1
  selector:
    matchLabels: {app: notes}
  template:
    metadata:
      labels: {app: notes}
    spec:
      terminationGracePeriodSeconds: 1
      volumes:
      - name: settings
        configMap: {name: notes-settings}
      containers:
      - name: node
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          echo 'node:internal/modules/cjs/loader:1228'; echo '  throw err;'; echo '  ^'; echo
          echo "Error: Cannot find module '/app/server.js'"
          echo '    at Module._resolveFilename (node:internal/modules/cjs/loader:1225:15)'
          echo '    at node:internal/main/run_main_module:28:49 {'
          echo "  code: 'MODULE_NOT_FOUND',"; echo '  requireStack: []'; echo '}'; echo; echo 'Node.js v20.18.0'
          exit 1
        ports:
        - {containerPort: 3000}
        volumeMounts:
        - {name: settings, mountPath: /app}
