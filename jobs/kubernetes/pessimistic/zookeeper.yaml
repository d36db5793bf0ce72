# Three servers. They hold only locks, so losing their data loses no rows.
apiVersion: v1
kind: Service
metadata:
  name: lockstep-zookeeper
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app: lockstep-zookeeper
  ports:
    - {name: client, port: 2181}
    - {name: quorum, port: 2888}
    - {name: election, port: 3888}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: lockstep-zookeeper
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: lockstep-zookeeper
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: lockstep-zookeeper
spec:
  serviceName: lockstep-zookeeper
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: lockstep-zookeeper
  template:
    metadata:
      labels:
        app: lockstep-zookeeper
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: zookeeper
          image: zookeeper:3.9
          command:
            - bash
            - -c
            - ZOO_MY_ID=$((${HOSTNAME##*-} + 1)) exec /docker-entrypoint.sh zkServer.sh start-foreground
          env:
            - name: ZOO_SERVERS
              value: >-
                server.1=lockstep-zookeeper-0.lockstep-zookeeper:2888:3888;2181
                server.2=lockstep-zookeeper-1.lockstep-zookeeper:2888:3888;2181
                server.3=lockstep-zookeeper-2.lockstep-zookeeper:2888:3888;2181
            - {name: ZOO_DATA_LOG_DIR, value: /data/log}
            - {name: ZOO_AUTOPURGE_PURGEINTERVAL, value: "1"}
            - {name: ZOO_ADMINSERVER_ENABLED, value: "false"}
            - {name: ZOO_CFG_EXTRA, value: quorumListenOnAllIPs=true}
            - {name: ZK_SERVER_HEAP, value: "256"}
          readinessProbe:
            tcpSocket:
              port: 2181
          resources:
            requests: {cpu: 100m, memory: 512Mi}
            limits: {cpu: "1", memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 1Gi
