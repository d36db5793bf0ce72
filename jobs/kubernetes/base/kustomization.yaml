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

# A change to these renames the ConfigMap, and so has the operator upgrade the jobs.
configMapGenerator:
  - name: lockstep-files
    files:
      - pipeline.yaml
      - script.sql
  - name: lockstep-settings
    literals:
      - WAREHOUSE=s3://my-bucket/lake
      - S3_ENDPOINT=https://s3.us-east-1.amazonaws.com
      - AWS_REGION=us-east-1
      - PGHOST=postgres
      - PGPORT=5432
      - CONCURRENCY_MODE=optimistic
      - ZOOKEEPER_URL=lockstep-zookeeper:2181

configurations:
  - references.yaml
