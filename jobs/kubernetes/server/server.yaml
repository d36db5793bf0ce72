apiVersion: v1
kind: Service
metadata:
  name: lockstep-server
spec:
  selector:
    app: lockstep-server
  # A request to cancel a statement comes on a new connection, which must reach the same pod.
  sessionAffinity: ClientIP
  ports:
    - {name: https, port: 8181}
    - {name: sql, port: 5433}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lockstep-server
spec:
  replicas: 2
  selector:
    matchLabels:
      app: lockstep-server
  template:
    metadata:
      labels:
        app: lockstep-server
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 9999
        runAsGroup: 9999
        fsGroup: 9999
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: server
          image: lockstep-server:0.1
          # Kubernetes fills in $(NAME). Lockstep looks ${NAME} up itself, so no secret is in the arguments.
          args:
            - serve
            - --warehouse=$(WAREHOUSE)
            - --host=0.0.0.0
            - -o=s3.endpoint=${S3_ENDPOINT}
            - -o=concurrency.mode=${CONCURRENCY_MODE}
            - -o=lock.zookeeper.url=${ZOOKEEPER_URL}
            - -o=server.reader.reader=${READER_SECRET}
            - -o=server.writer.writer=${WRITER_SECRET}
            - -o=server.tls.certificate=/etc/tls/tls.crt
            - -o=server.tls.key=/etc/tls/tls.key
          envFrom:
            - configMapRef:
                name: lockstep-server-settings
            # READER_SECRET and WRITER_SECRET, and the AWS keys unless the service account has a role.
            - secretRef:
                name: lockstep-server-secrets
          readinessProbe:
            tcpSocket:
              port: 8181
          resources:
            requests: {cpu: 500m, memory: 2Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: tls, mountPath: /etc/tls, readOnly: true}
      volumes:
        - name: tls
          secret:
            secretName: lockstep-server-tls
            defaultMode: 0440
