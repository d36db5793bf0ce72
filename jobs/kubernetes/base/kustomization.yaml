apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - access.yaml
  - ingest.yaml
  - compaction.yaml
  - sql.yaml

patches:
  - path: common.yaml
    target:
      kind: FlinkDeployment

# A change to one of these renames the ConfigMap, and so has the operator upgrade the jobs that use it.
configMapGenerator:
  - name: lockstep-pipeline
    files: [pipeline.yaml]
  - name: lockstep-script
    files: [script.sql]
  - name: lockstep-settings
    literals:
      - WAREHOUSE=s3://my-bucket/lake
      # Change the region in both of these. Most other servers than AWS need the path style.
      - AWS_REGION=us-east-1
      - S3_ENDPOINT=https://s3.us-east-1.amazonaws.com
      - S3_PATH_STYLE=false
      - PGHOST=postgres
      - PGPORT=5432
      - CONCURRENCY_MODE=optimistic
      - ZOOKEEPER_URL=lockstep-zookeeper:2181

# Flink's own checkpoints go to the same server.
replacements:
  - source: {kind: ConfigMap, name: lockstep-settings, fieldPath: data.S3_ENDPOINT}
    targets:
      - select: {kind: FlinkDeployment}
        fieldPaths: ["spec.flinkConfiguration.[s3.endpoint]"]
  - source: {kind: ConfigMap, name: lockstep-settings, fieldPath: data.S3_PATH_STYLE}
    targets:
      - select: {kind: FlinkDeployment}
        fieldPaths: ["spec.flinkConfiguration.[s3.path.style.access]"]

configurations:
  - references.yaml
