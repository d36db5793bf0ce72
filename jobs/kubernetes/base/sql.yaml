# Runs a Flink SQL script. Leave it out of kustomization.yaml if you have none.
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: lockstep-sql
spec:
  flinkConfiguration:
    execution.checkpointing.interval: 10s
  job:
    args: [sql, /etc/lockstep/script.sql, --wait-for-tables]
    parallelism: 1
    upgradeMode: savepoint
  podTemplate:
    spec:
      volumes:
        - name: files
          configMap:
            name: lockstep-script
