# From the project's root, after mvn package:
#   docker build -f k8s/Dockerfile -t plumline:1.1.0 .
ARG FLINK_IMAGE=flink:2.2.0-java17
FROM ${FLINK_IMAGE}

# The S3 file system loads only as a plugin.
RUN mkdir -p /opt/flink/plugins/s3 && cp /opt/flink/opt/flink-s3-fs-hadoop-*.jar /opt/flink/plugins/s3/
COPY target/plumline.jar /opt/flink/usrlib/plumline.jar

# The image's flink user, by number, so that Kubernetes can tell that it is not root.
USER 9999:9999
