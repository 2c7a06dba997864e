package dev.plumline.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.logging.ConsoleHandler;
import java.util.logging.FileHandler;
import java.util.logging.Formatter;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogManager;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Where the log goes: to a file for a local run, and nowhere for the other commands. The property
 * {@code plumline.debug} adds the SQL to that file, and gives the others a log on standard error.
 */
public final class Log {
  private static final boolean DEBUG = Boolean.getBoolean("plumline.debug");
  private static final long FILE_BYTES = 32L << 20;
  private static final int FILES = 4;

  // The JDK forgets the settings of a logger that nobody holds.
  private static final Logger ROOT = Logger.getLogger("");
  private static final Logger PLUMLINE = Logger.getLogger("dev.plumline");

  private static volatile @Nullable Path file;

  private Log() {}

  public static void silence() {
    LogManager.getLogManager().reset();
    ROOT.setLevel(Level.OFF);
    if (DEBUG) {
      writeTo(new ConsoleHandler(), null);
    }
  }

  /** Starts the log file. */
  public static void open(Path directory, @Nullable String traceId) throws IOException {
    Files.createDirectories(directory);
    String pattern = directory.toString().replace("%", "%%") + "/plumline.%g.log";
    Handler handler = new FileHandler(pattern, FILE_BYTES, FILES, true);
    handler.setEncoding(UTF_8.name());
    LogManager.getLogManager().reset();
    writeTo(handler, traceId);
    file = directory.resolve("plumline.0.log");
  }

  private static void writeTo(Handler handler, @Nullable String traceId) {
    handler.setLevel(Level.ALL);
    handler.setFormatter(new LineFormatter(traceId == null ? "" : "traceId=" + traceId + " "));
    ROOT.addHandler(handler);
    ROOT.setLevel(Level.INFO);
    PLUMLINE.setLevel(DEBUG ? Level.FINE : Level.INFO);
  }

  /** A line that says where the log is, with a line break before it; empty without a log. */
  public static String pointer() {
    Path current = file;
    return current == null ? "" : "\nThe log is " + Console.path(current);
  }

  private static final class LineFormatter extends Formatter {
    private final String trace;

    LineFormatter(String trace) {
      this.trace = trace;
    }

    @Override
    public String format(LogRecord entry) {
      StringWriter text = new StringWriter();
      text.append(Instant.ofEpochMilli(entry.getMillis()) + " " + entry.getLevel() + " " + trace)
          .append("[" + Thread.currentThread().getName() + "] " + entry.getLoggerName() + " ")
          .append(formatMessage(entry))
          .append('\n');
      if (entry.getThrown() != null) {
        entry.getThrown().printStackTrace(new PrintWriter(text));
      }
      return Passwords.hide(text.toString());
    }
  }
}
