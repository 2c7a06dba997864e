package dev.plumline.cli;

import dev.plumline.console.Console;
import dev.plumline.console.Exit;
import dev.plumline.console.Failure;
import dev.plumline.console.Log;
import dev.plumline.console.Passwords;
import dev.plumline.db.Waits;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The commands of {@code bin/plumline}. */
@Command(
    name = "plumline",
    description = "Lands change streams in Greenplum and PostgreSQL, exactly once.",
    subcommands = {
      RunCommand.class,
      CheckCommand.class,
      StatusCommand.class,
      CompareCommand.VerifyCommand.class,
      CompareCommand.SyncCommand.class,
      RetryCommand.class,
      SqlCommand.class
    })
public final class Main {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Shows this help.")
  boolean help;

  @Option(names = "--version", versionHelp = true, description = "Shows the version.")
  boolean version;

  private Main() {}

  public static void main(String[] arguments) {
    Log.silence();
    Waits.showOn(Console::note);
    int status;
    try {
      CommandLine parser = parser(new Main());
      // The version that the build wrote into the jar.
      parser
          .getCommandSpec()
          .version("Plumline " + Main.class.getPackage().getImplementationVersion());
      status =
          parser
              .setParameterExceptionHandler((error, given) -> misused(error))
              .setExecutionExceptionHandler((error, command, parsed) -> Failure.report(error))
              .execute(arguments);
    } catch (Error e) {
      status = Failure.report(e);
    }
    Exit.with(status);
  }

  /** A parser that takes {@code -p "-Dname=value"}, and a query or path that starts with an @. */
  static CommandLine parser(Object command) {
    return new CommandLine(command).setAllowOptionsAsOptionParameters(true).setExpandAtFiles(false);
  }

  private static int misused(ParameterException error) {
    CommandLine command = error.getCommandLine();
    Console.note(Passwords.hideAssignments(String.valueOf(error.getMessage())));
    if (!UnmatchedArgumentException.printSuggestions(error, command.getErr())) {
      command.usage(command.getErr());
    }
    command.getErr().flush();
    return Exit.WRONG_SETUP;
  }
}
