package dev.plumline.flink;

import org.apache.flink.api.common.JobID;
import org.apache.flink.client.program.rest.RestClusterClient;
import org.apache.flink.configuration.ConfigConstants;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.configuration.PipelineOptionsInternal;
import org.apache.flink.runtime.jobmanager.HighAvailabilityMode;

/** What the cluster that calls the jar's main class can tell of itself. */
public final class Deployment {
  private Deployment() {}

  /** The options in the cluster's file, without those of the command line. */
  public static Configuration configurationFile() {
    return System.getenv(ConfigConstants.ENV_FLINK_CONF_DIR) == null
        ? new Configuration()
        : GlobalConfiguration.loadConfiguration();
  }

  /**
   * Whether this is an application cluster's new job manager, which has the job already. It calls
   * main again, with the first start's savepoint; preparing again would refuse that as too old, and
   * would fail while the database is away.
   */
  public static boolean recovered(Configuration cluster) throws Exception {
    String fixed = cluster.get(PipelineOptionsInternal.PIPELINE_FIXED_JOB_ID);
    if (fixed == null
        || !"embedded".equals(cluster.get(DeploymentOptions.TARGET))
        || !HighAvailabilityMode.isHighAvailabilityModeActivated(cluster)) {
      return false;
    }
    try (RestClusterClient<String> client = new RestClusterClient<>(cluster, "application")) {
      return client.listJobs().get().stream()
          .anyMatch(job -> job.getJobId().equals(JobID.fromHexString(fixed)));
    }
  }
}
