# Reads the database into the lake.
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: lockstep-ingest
spec:
  flinkConfiguration:
    execution.checkpointing.interval: 10s
  job:
    args: [run, /etc/lockstep/pipeline.yaml]
    parallelism: 2
    upgradeMode: last-state
  podTemplate:
    spec:
      volumes:
        - name: files
          configMap:
            name: lockstep-pipeline
