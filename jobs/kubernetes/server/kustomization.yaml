# lockstep serve. It needs no Flink operator.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - server.yaml

# The warehouse and the concurrency mode must be those of the jobs.
configMapGenerator:
  - name: lockstep-server-settings
    literals:
      - WAREHOUSE=s3://my-bucket/lake
      - S3_ENDPOINT=https://s3.us-east-1.amazonaws.com
      - AWS_REGION=us-east-1
      - CONCURRENCY_MODE=optimistic
      - ZOOKEEPER_URL=lockstep-zookeeper:2181
      - LOCKSTEP_JAVA_OPTS=-XX:MaxRAMPercentage=70
