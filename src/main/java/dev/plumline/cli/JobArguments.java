package dev.plumline.cli;

import dev.plumline.config.JobSpec;
import dev.plumline.config.SetupException;
import dev.plumline.config.Variables;
import dev.plumline.console.Passwords;
import dev.plumline.flink.ObjectStores;
import dev.plumline.jobfile.JobFile;
import dev.plumline.local.EmbeddedDatabase;
import dev.plumline.local.StateDirectory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.plugin.PluginManager;
import org.apache.flink.core.plugin.PluginUtils;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The arguments that every command takes: the job, and what to read it with. */
final class JobArguments {
  @Parameters(
      index = "0",
      paramLabel = "JOB",
      description = "A Plumline, DataX or go-etl job file.")
  String location = "";

  @Option(
      names = "-p",
      paramLabel = "VARIABLES",
      description = "Variables of a DataX job file, as in -p \"-Dday=1 -Dshop=a\".")
  List<String> variables = new ArrayList<>();

  @Option(
      names = "-D",
      paramLabel = "KEY=VALUE",
      description = "A Flink option. It wins over the job's flink section.")
  Map<String, String> options = new LinkedHashMap<>();

  @Option(
      names = "--state-dir",
      paramLabel = "DIR",
      description =
          "Checkpoints, log and embedded database of a local run. Default: .plumline/NAME")
  @Nullable Path stateDirectory;

  /**
   * A job file that has been read.
   *
   * @param flink the job's Flink options under those of the command line
   */
  record Loaded(JobFile file, Configuration flink, PluginManager plugins, StateDirectory state) {
    JobSpec job() {
      return file.job();
    }

    /** The job with an address for its target, which is started here if it is embedded. */
    JobSpec reachable() throws IOException, InterruptedException {
      return job().target().embedded() ? job().withLogin(EmbeddedDatabase.use(state)) : job();
    }

    /**
     * The same, for a command that has no use for an embedded database that is still to be made.
     */
    JobSpec existing() throws IOException, InterruptedException {
      if (job().target().embedded() && !EmbeddedDatabase.exists(state)) {
        throw new SetupException(
            "There is no embedded database in %s. Run the job first, or name its state directory with --state-dir."
                .formatted(state));
      }
      return reachable();
    }
  }

  /** Reads the job file, and sets up the file systems that it and the job may be on. */
  Loaded load() {
    Configuration given = Configuration.fromMap(options);
    PluginManager plugins = PluginUtils.createPluginManagerFromRootFolder(given);
    FileSystem.initialize(ObjectStores.options(given), plugins);
    JobFile file = JobFile.read(location, Variables.parse(variables));
    JobSpec job = file.job();

    Configuration flink = new Configuration();
    job.flink().forEach((key, value) -> flink.setString(key, value.reveal()));
    flink.addAll(given);
    Passwords.learn(job, flink);
    if (!job.flink().isEmpty()) {
      FileSystem.initialize(ObjectStores.options(flink), plugins);
    }
    int parallelism = flink.getOptional(CoreOptions.DEFAULT_PARALLELISM).orElse(1);
    if (parallelism < 1) {
      throw new SetupException("parallelism.default is " + parallelism + "; give 1 or more");
    }
    flink.set(CoreOptions.DEFAULT_PARALLELISM, parallelism);
    StateDirectory state =
        stateDirectory == null ? StateDirectory.of(job.name()) : new StateDirectory(stateDirectory);
    return new Loaded(file, flink, plugins, state);
  }

  /** The words that lead another command to the same job and state. Variables may be secret. */
  List<String> words() {
    List<String> words = new ArrayList<>(List.of(location));
    if (stateDirectory != null) {
      words.addAll(List.of("--state-dir", stateDirectory.toString()));
    }
    return words;
  }
}
