# clrwatch on every node, with LTTng daemons of its own; the nodes must not run lttng-sessiond themselves.
# It has not been run in a cluster. docs/containers.md says what has been checked, and what an application's pod needs.
#   kubectl create secret generic clrwatch --from-literal=token="$(openssl rand -hex 32)"
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: clrwatch
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: clrwatch}
  template:
    metadata:
      labels: {app.kubernetes.io/name: clrwatch}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      automountServiceAccountToken: false
      # With SYS_PTRACE, this finds each process's container and notices when it is killed.
      hostPID: true
      containers:
        - name: clrwatch
          image: clrwatch # built from the Containerfile; put your registry's name before it
          args:
            - serve
            - --listen=0.0.0.0:9787
            - --token-file=/run/secrets/clrwatch/token
            - --relay-folder=/var/lib/clrwatch-relay
          ports:
            - {name: http, containerPort: 9787}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 10
          resources:
            requests: {cpu: 50m, memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              # All but the first are for LTTng's daemons, which make files on behalf of each traced user.
              add: [SYS_PTRACE, CHOWN, DAC_OVERRIDE, FOWNER, SETGID, SETUID]
          volumeMounts:
            - {name: lttng, mountPath: /run/lttng}
            - {name: shm, mountPath: /dev/shm}
            - {name: relay, mountPath: /var/lib/clrwatch-relay}
            - {name: tmp, mountPath: /tmp}
            - {name: token, mountPath: /run/secrets/clrwatch, readOnly: true}
      volumes:
        # Applications find the session daemon's socket in the first, and are woken through the second when it starts.
        - {name: lttng, hostPath: {path: /run/lttng, type: DirectoryOrCreate}}
        - {name: shm, hostPath: {path: /dev/shm, type: Directory}}
        - {name: relay, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - {name: token, secret: {secretName: clrwatch, defaultMode: 0400}}
