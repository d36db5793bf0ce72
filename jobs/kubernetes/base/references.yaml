# Tells Kustomize where a FlinkDeployment names a ConfigMap.
nameReference:
  - kind: ConfigMap
    fieldSpecs:
      - kind: FlinkDeployment
        path: spec/podTemplate/spec/volumes/configMap/name
      - kind: FlinkDeployment
        path: spec/podTemplate/spec/containers/envFrom/configMapRef/name
