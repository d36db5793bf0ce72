# Build it in target/dist/, or in an unpacked release:
#   docker build -f kubernetes/Dockerfile -t lockstep:0.1 .
FROM flink:2.2-java17

# Flink's own checkpoints and high-availability data go to S3 through this plugin.
RUN mkdir /opt/flink/plugins/s3-fs-presto \
  && cp /opt/flink/opt/flink-s3-fs-presto-*.jar /opt/flink/plugins/s3-fs-presto/

COPY flink/lockstep-jobs.jar /opt/flink/usrlib/

USER 9999:9999
