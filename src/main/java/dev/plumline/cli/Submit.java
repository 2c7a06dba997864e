package dev.plumline.cli;

import dev.plumline.config.JobSpec;
import dev.plumline.config.Secret;
import dev.plumline.config.SetupException;
import dev.plumline.config.Variables;
import dev.plumline.console.Passwords;
import dev.plumline.flink.Deployment;
import dev.plumline.flink.ObjectStores;
import dev.plumline.job.Launch;
import dev.plumline.job.Start;
import dev.plumline.jobfile.JobFile;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;

/** The main class of {@code plumline.jar}, which a Flink client or an application cluster calls. */
@Command(name = "flink run plumline.jar")
public final class Submit {
  private static final Logger LOG = LoggerFactory.getLogger(Submit.class);

  @Parameters(paramLabel = "JOB")
  String location = "";

  @Option(names = "-p", paramLabel = "VARIABLES")
  List<String> variables = new ArrayList<>();

  @Option(names = "--allow-replay")
  boolean allowReplay;

  @Option(names = "--from-target")
  boolean fromTarget;

  private Submit() {}

  public static void main(String[] arguments) throws Exception {
    Submit submit = new Submit();
    try {
      Main.parser(submit).parseArgs(arguments);
    } catch (ParameterException e) {
      throw new SetupException(
          Passwords.hideAssignments(String.valueOf(e.getMessage()))
              + "\nUsage: flink run [FLINK OPTIONS] plumline.jar JOB [--from-target] [--allow-replay] [-p VARIABLES]");
    }
    StreamExecutionEnvironment context = StreamExecutionEnvironment.getExecutionEnvironment();
    Configuration cluster = Configuration.fromMap(context.getConfiguration().toMap());
    if (Deployment.recovered(cluster)) {
      // Flink wants an execute() all the same, and hands back the recovered job for it.
      context.fromData(0).sinkTo(new DiscardingSink<>());
      context.execute();
    } else {
      Launch launch = submit.prepare(cluster);
      // Flink takes the savepoint from the context, whatever the graph says.
      Configuration restore = new Configuration();
      launch
          .configuration()
          .getOptional(StateRecoveryOptions.SAVEPOINT_PATH)
          .ifPresent(path -> restore.set(StateRecoveryOptions.SAVEPOINT_PATH, path));
      context.configure(restore);
      context.execute(graph(launch));
    }
  }

  private Launch prepare(Configuration cluster) {
    JobSpec job = JobFile.read(location, Variables.parse(variables)).job();
    if (job.target().embedded()) {
      throw new SetupException(
          "target.url: embedded is for bin/plumline run. On a cluster, give the URL of a server.");
    }
    String trace = job.traceId() == null ? "" : ", traceId=" + job.traceId();
    LOG.info("Submitting job {}{}", job.name(), trace);
    Configuration flink = merge(cluster, Deployment.configurationFile(), job.flink());
    ObjectStores.prepare(job, flink);
    String savepoint = flink.get(StateRecoveryOptions.SAVEPOINT_PATH);
    // A deployment keeps its arguments through upgrades, each of which brings state.
    if (fromTarget && savepoint != null) {
      LOG.warn("--from-target has no effect, since the job starts from {}", savepoint);
    }
    return Launch.prepare(
        job, flink, new Start(savepoint, allowReplay, fromTarget && savepoint == null));
  }

  /**
   * The job's options go over the cluster's file, and under the command line, which is whatever
   * differs from that file. Credentials and the options of file systems are left out: a cluster
   * reads those only from its own.
   */
  static Configuration merge(Configuration cluster, Configuration file, Map<String, Secret> job) {
    Map<String, String> effective = cluster.toMap();
    Map<String, String> filed = file.toMap();
    Configuration flink = new Configuration(cluster);
    job.forEach(
        (key, value) -> {
          if (Passwords.sensitive(key) || key.startsWith("s3.") || key.startsWith("fs.")) {
            LOG.warn("flink.{} in the job file is for local runs. Set it on the cluster.", key);
          } else if (Objects.equals(effective.get(key), filed.get(key))) {
            flink.setString(key, value.reveal());
          }
        });
    return flink;
  }

  /** The job's graph. Flink copies every option into it and stores it, so credentials come out. */
  static StreamGraph graph(Launch launch) {
    Configuration stored = launch.configuration();
    stored.keySet().stream().filter(Passwords::sensitive).forEach(stored::removeKey);
    // Not the context's environment, which would add the cluster's options back.
    StreamExecutionEnvironment environment =
        new StreamExecutionEnvironment(stored, Submit.class.getClassLoader());
    launch.wire(environment);
    return environment.getStreamGraph();
  }
}
