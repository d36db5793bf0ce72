# The job's parallelism is in ingest.yaml. The compaction job reads only the sink section.
source:
  type: postgres
  hostname: ${PGHOST}
  port: ${PGPORT}
  username: postgres
  password: ${PGPASSWORD}
  tables: bank.public.\.*
  slot.name: lockstep_bank
sink:
  type: lockstep
  warehouse: ${WAREHOUSE}
  s3.endpoint: ${S3_ENDPOINT}
  s3.path-style: ${S3_PATH_STYLE}
  compaction.mode: external
  concurrency.mode: ${CONCURRENCY_MODE}
  lock.zookeeper.url: ${ZOOKEEPER_URL}
route:
  - source-table: public.\.*
    sink-table: bank.<>
    replace-symbol: <>
pipeline:
  name: bank
