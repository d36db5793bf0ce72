-- Keeps a total for each payer, from a table that the ingest job fills.
CREATE CATALOG lake WITH (
  'type' = 'lockstep',
  'warehouse' = '${WAREHOUSE}',
  's3.endpoint' = '${S3_ENDPOINT}',
  's3.path-style' = '${S3_PATH_STYLE}',
  'compaction.mode' = 'external',
  'concurrency.mode' = '${CONCURRENCY_MODE}',
  'lock.zookeeper.url' = '${ZOOKEEPER_URL}'
);
USE CATALOG lake;

CREATE DATABASE IF NOT EXISTS reports;
CREATE TABLE IF NOT EXISTS reports.paid (payer BIGINT PRIMARY KEY NOT ENFORCED, cents BIGINT);

-- The consumer keeps the commits that this job has yet to read while it is suspended.
INSERT INTO reports.paid
SELECT payer, SUM(cents) FROM bank.audit /*+ OPTIONS('scan.consumer' = 'paid', 'scan.consumer-expiry' = '7d') */ GROUP BY payer;
