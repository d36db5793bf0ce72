# A job manager starts its task managers, and keeps its high-availability data in ConfigMaps.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: lockstep
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: lockstep
rules:
  - apiGroups: [""]
    resources: [pods, configmaps]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [""]
    resources: [services]
    verbs: [get]
  - apiGroups: [apps]
    resources: [deployments, deployments/finalizers]
    verbs: [get, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: lockstep
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: lockstep
subjects:
  - kind: ServiceAccount
    name: lockstep
