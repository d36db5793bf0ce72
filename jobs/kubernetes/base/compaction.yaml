# Compacts, cleans and mirrors the whole warehouse. It has no state.
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: lockstep-compaction
spec:
  job:
    args: [maintain, /etc/lockstep/pipeline.yaml]
    parallelism: 2
    upgradeMode: stateless
  podTemplate:
    spec:
      volumes:
        - name: files
          configMap:
            name: lockstep-pipeline
