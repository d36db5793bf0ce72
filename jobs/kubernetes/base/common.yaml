# What all three jobs share.
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: any
spec:
  image: lockstep:0.1
  flinkVersion: v2_2
  serviceAccount: lockstep
  flinkConfiguration:
    high-availability.type: kubernetes
    high-availability.storageDir: s3://my-bucket/flink/ha
    execution.checkpointing.dir: s3://my-bucket/flink/checkpoints
    execution.checkpointing.savepoint-dir: s3://my-bucket/flink/savepoints
    execution.checkpointing.externalized-checkpoint-retention: RETAIN_ON_CANCELLATION
    # kustomization.yaml fills these in.
    s3.endpoint: ""
    s3.path.style.access: ""
    taskmanager.numberOfTaskSlots: "2"
    # Lockstep buffers rows on the heap, and uses none of Flink's managed memory.
    taskmanager.memory.managed.fraction: "0.05"
    metrics.reporter.prometheus.factory.class: org.apache.flink.metrics.prometheus.PrometheusReporterFactory
    metrics.reporter.prometheus.port: "9249"
  # The operator makes each of these both the request and the limit.
  jobManager:
    resource:
      cpu: 1
      memory: 1536m
  taskManager:
    resource:
      cpu: 2
      memory: 4096m
  job:
    jarURI: local:///opt/flink/usrlib/lockstep-jobs.jar
    entryClass: dev.lockstep.jobs.Application
  podTemplate:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9249"
    spec:
      securityContext:
        runAsNonRoot: true
        runAsUser: 9999
        runAsGroup: 9999
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: flink-main-container
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          envFrom:
            - configMapRef:
                name: lockstep-settings
            # PGPASSWORD, and the AWS keys unless the service account has a role.
            - secretRef:
                name: lockstep-secrets
          volumeMounts:
            - name: files
              mountPath: /etc/lockstep
              readOnly: true
