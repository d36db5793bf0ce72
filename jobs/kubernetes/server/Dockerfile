# Build it in target/dist/, or in an unpacked release:
#   docker build -f kubernetes/server/Dockerfile -t lockstep-server:0.1 .
FROM eclipse-temurin:17-jre

COPY bin /opt/lockstep/bin
COPY lib /opt/lockstep/lib

USER 9999:9999
ENTRYPOINT ["/opt/lockstep/bin/lockstep"]
