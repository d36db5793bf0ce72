# The same jobs, taking turns at tables through ZooKeeper.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - ../base
  - zookeeper.yaml

configMapGenerator:
  - name: lockstep-settings
    behavior: merge
    literals:
      - CONCURRENCY_MODE=pessimistic
