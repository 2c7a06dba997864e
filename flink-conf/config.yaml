# A production configuration for a standalone Flink 2.2 cluster that runs Plumline. Replace the
# bucket and the ZooKeeper hosts, and copy this file to conf/ on every machine. On Kubernetes, k8s/
# holds the same settings.
#
# The job turns checkpointing on by itself, at the interval of batch.timeout in the job file.

# Flink's serializers reach into these parts of the JDK.
env.java.opts.all: >-
  --add-exports=java.base/sun.net.util=ALL-UNNAMED
  --add-exports=java.rmi/sun.rmi.registry=ALL-UNNAMED
  --add-exports=java.security.jgss/sun.security.krb5=ALL-UNNAMED
  --add-opens=java.base/java.io=ALL-UNNAMED
  --add-opens=java.base/java.lang=ALL-UNNAMED
  --add-opens=java.base/java.net=ALL-UNNAMED
  --add-opens=java.base/java.nio=ALL-UNNAMED
  --add-opens=java.base/java.time=ALL-UNNAMED
  --add-opens=java.base/java.util=ALL-UNNAMED
  --add-opens=java.base/java.util.concurrent=ALL-UNNAMED
  --add-opens=java.base/java.util.concurrent.atomic=ALL-UNNAMED
  --add-opens=java.base/sun.nio.ch=ALL-UNNAMED

# --- Size
jobmanager.memory.process.size: 2g
# Changed rows wait on the heap; keyed state lives in managed memory.
taskmanager.memory.process.size: 4g
taskmanager.memory.managed.fraction: 0.3
taskmanager.numberOfTaskSlots: 2
parallelism.default: 2

# --- State
# RocksDB keeps keys on local disk, so their number is not bounded by the heap.
state.backend.type: rocksdb
# Each checkpoint uploads only what changed, which keeps the commit interval short.
execution.checkpointing.incremental: true
# s3:// needs opt/flink-s3-fs-hadoop-*.jar copied to plugins/s3/. Credentials come from the
# machine's role, or from AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
execution.checkpointing.dir: s3://my-bucket/plumline/checkpoints
execution.checkpointing.savepoint-dir: s3://my-bucket/plumline/savepoints
# For a store other than AWS:
# s3.endpoint: https://s3.example.com
# s3.path.style.access: true
# For Alibaba OSS, after which the two directories above may be written oss://
# s3.endpoint: https://s3.oss-cn-hangzhou-internal.aliyuncs.com

# A cancelled or failed job can start again from its latest checkpoint.
execution.checkpointing.externalized-checkpoint-retention: RETAIN_ON_CANCELLATION
execution.checkpointing.num-retained: 2
execution.checkpointing.timeout: 10min

# --- Restarts
# Never gives up on a lost machine or broker, and slows down while the fault lasts. Errors that a
# restart cannot mend fail the job at once, and a bounded run never restarts.
restart-strategy.type: exponential-delay
restart-strategy.exponential-delay.initial-backoff: 1s
restart-strategy.exponential-delay.max-backoff: 1min
restart-strategy.exponential-delay.reset-backoff-threshold: 10min

# --- High availability
# A new job manager finds the job and its latest checkpoint here. Give each cluster its own id.
high-availability.type: zookeeper
high-availability.zookeeper.quorum: zookeeper-1:2181,zookeeper-2:2181,zookeeper-3:2181
high-availability.cluster-id: plumline
high-availability.storageDir: s3://my-bucket/plumline/ha

# --- Metrics, for alerts.yaml and dashboard.json
# Each process takes the first free port. The reporter listens on every interface, with no login.
metrics.reporter.prometheus.factory.class: org.apache.flink.metrics.prometheus.PrometheusReporterFactory
metrics.reporter.prometheus.port: 9249-9259
