apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: plumline
spec:
  image: plumline:1.1.0
  flinkVersion: v2_2
  serviceAccount: plumline
  # flink-conf/config.yaml explains these.
  flinkConfiguration:
    taskmanager.numberOfTaskSlots: "2"
    taskmanager.memory.managed.fraction: "0.3"
    state.backend.type: rocksdb
    execution.checkpointing.incremental: "true"
    execution.checkpointing.dir: s3://my-bucket/plumline/checkpoints
    execution.checkpointing.savepoint-dir: s3://my-bucket/plumline/savepoints
    execution.checkpointing.externalized-checkpoint-retention: RETAIN_ON_CANCELLATION
    execution.checkpointing.num-retained: "2"
    restart-strategy.type: exponential-delay
    restart-strategy.exponential-delay.max-backoff: 1min
    # The plugin's own list lacks the web identity of a service account that has a role.
    s3.aws.credentials.provider: "org.apache.hadoop.fs.s3a.TemporaryAWSCredentialsProvider,\
      org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider,\
      com.amazonaws.auth.DefaultAWSCredentialsProviderChain"
    high-availability.type: kubernetes
    high-availability.storageDir: s3://my-bucket/plumline/ha
    metrics.reporter.prometheus.factory.class: org.apache.flink.metrics.prometheus.PrometheusReporterFactory
    metrics.reporter.prometheus.port: "9249"
  jobManager:
    resource: {cpu: 1, memory: 2048m}
  taskManager:
    resource: {cpu: 2, memory: 4096m}
  # For the job manager and the task managers alike: each looks up the passwords for itself.
  podTemplate:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9249"
    spec:
      securityContext:
        runAsNonRoot: true
        runAsUser: 9999
        runAsGroup: 9999
        fsGroup: 9999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: flink-main-container
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          envFrom:
            - secretRef: {name: plumline-secrets}
          ports:
            - {name: metrics, containerPort: 9249}
          volumeMounts:
            - {name: job, mountPath: /etc/plumline, readOnly: true}
      volumes:
        - name: job
          configMap: {name: plumline-job}
  job:
    jarURI: local:///opt/flink/usrlib/plumline.jar
    entryClass: dev.plumline.cli.Submit
    args: [/etc/plumline/job.yaml]
    parallelism: 2
    # The operator's default, stateless, would drop the job's state at each change.
    upgradeMode: savepoint
    state: running
