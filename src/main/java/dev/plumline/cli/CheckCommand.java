package dev.plumline.cli;

import dev.plumline.console.Console;
import dev.plumline.console.Exit;
import dev.plumline.flink.ObjectStores;
import dev.plumline.job.Check;
import dev.plumline.job.Start;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code plumline check}. */
@Command(name = "check", description = "Validates the job, connects, and prints the plan.")
final class CheckCommand implements Callable<Integer> {
  @Mixin JobArguments arguments = new JobArguments();
  @Mixin RestoreArguments restore = new RestoreArguments();

  @Mixin TableArguments tables = new TableArguments();

  @Override
  public Integer call() throws IOException, InterruptedException {
    JobArguments.Loaded loaded = arguments.load();
    String heading = "# The same job as a Plumline job file\n";
    var translation = loaded.file().translation();
    translation.ifPresent(yaml -> Console.result(heading + yaml.stripTrailing() + "\n"));
    ObjectStores.prepare(loaded.job(), loaded.flink());
    Start start = restore.start(loaded.flink());
    Console.result(
        Check.report(
                loaded.reachable(), start, ids -> tables.given() ? tables.among(ids) : Set.of())
            .stripTrailing());
    return Exit.DONE;
  }
}
