package dev.plumline.console;

import dev.plumline.change.JobFailure;
import dev.plumline.config.SetupException;
import dev.plumline.db.Fault;
import java.nio.file.FileSystemException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.util.SerializedThrowable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What an exception means to the user, dug out of the wrappers that Flink puts round it. */
public record Failure(int status, String message) {
  private static final Logger LOG = LoggerFactory.getLogger(Failure.class);
  private static final int LONGEST = 1000;

  /** Logs the stack trace, shows the message, and gives the exit status. */
  public static int report(Throwable error) {
    LOG.error("The command failed", error);
    Failure failure = of(error);
    Console.note(failure.message + (failure.status == Exit.FAILED ? Log.pointer() : ""));
    return failure.status;
  }

  public static Failure of(Throwable error) {
    List<Throwable> chain = chain(error);
    for (Throwable link : chain) {
      if (link instanceof SetupException) {
        return new Failure(Exit.WRONG_SETUP, String.valueOf(link.getMessage()));
      }
      if (link instanceof JobFailure) {
        return new Failure(Exit.FAILED, String.valueOf(link.getMessage()));
      }
    }
    for (Throwable link : chain) {
      if (link instanceof IllegalConfigurationException || unparsedOption(link)) {
        String advice = "\nCheck the -D arguments and the job's flink section.";
        return new Failure(Exit.WRONG_SETUP, plain(link) + advice);
      }
      if (link instanceof OutOfMemoryError) {
        String advice = "\nLower batch.bytes, or give a local run more with PLUMLINE_OPTS=-Xmx4g.";
        return new Failure(Exit.FAILED, "Out of memory: " + link.getMessage() + advice);
      }
      if (link instanceof SQLException database) {
        return new Failure(Exit.FAILED, Fault.describe(database));
      }
    }
    Throwable root = chain.get(chain.size() - 1);
    Throwable outer = chain.get(Math.max(0, chain.size() - 2));
    boolean saysMore = outer.getMessage() != null && !plain(outer).contains(plain(root));
    return new Failure(Exit.FAILED, saysMore ? plain(outer) + "\n" + plain(root) : plain(root));
  }

  /** Whether the error, or one of its causes, is of this kind. */
  public static boolean has(Throwable error, Class<? extends Throwable> kind) {
    return chain(error).stream().anyMatch(kind::isInstance);
  }

  private static boolean unparsedOption(Throwable link) {
    return link instanceof IllegalArgumentException
        && String.valueOf(link.getMessage()).startsWith("Could not parse value");
  }

  /**
   * The exception and its causes, with those that crossed Flink's RPC restored to their classes.
   */
  private static List<Throwable> chain(Throwable error) {
    List<Throwable> chain = new ArrayList<>();
    Set<Throwable> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    Throwable link = error;
    while (link != null && seen.add(link)) {
      Throwable restored = SerializedThrowable.get(link, Failure.class.getClassLoader());
      chain.add(restored);
      link = restored.getCause();
    }
    return chain;
  }

  private static String plain(Throwable error) {
    String message = error.getMessage();
    if (message == null || message.isBlank()) {
      return error.getClass().getSimpleName();
    }
    // These often say no more than a path or a class.
    if (error instanceof FileSystemException || error instanceof LinkageError) {
      return error.getClass().getSimpleName() + ": " + message;
    }
    return Console.shortened(message.replaceFirst("(?s)\\R\\s+at .*", ""), LONGEST);
  }
}
