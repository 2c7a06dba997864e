package dev.plumline.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The terminal, in UTF-8. Results go to standard output; progress, notices and errors go to
 * standard error, with passwords hidden.
 */
public final class Console {
  /** Whether standard error is a terminal, which only the launcher can tell. */
  static final boolean TERMINAL = Boolean.getBoolean("plumline.terminal");

  private static final PrintStream OUT = stream(FileDescriptor.out);
  private static final PrintStream ERR = stream(FileDescriptor.err);
  private static final String ERASE_LINE = "\r\033[K";
  private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}&&[^\\n\\t]]");
  private static final Pattern SHELL_WORD = Pattern.compile("[\\p{L}\\p{N}_./:=@%+,-]+");

  private static boolean progressShown;

  private Console() {}

  private static PrintStream stream(FileDescriptor descriptor) {
    return new PrintStream(new FileOutputStream(descriptor), true, UTF_8);
  }

  public static synchronized void result(String text) {
    eraseProgress();
    OUT.print(printable(text) + "\n");
  }

  /** Whether whatever read the results has gone, as {@code head} does. */
  public static boolean resultsUnread() {
    return OUT.checkError();
  }

  public static synchronized void note(String text) {
    eraseProgress();
    ERR.print(printable(Passwords.hide(text)) + "\n");
  }

  /** Replaces the terminal's last line, which is cut off rather than wrapped. */
  static synchronized void progress(String line) {
    ERR.print(ERASE_LINE + "\033[?7l" + line + "\033[?7h");
    progressShown = true;
  }

  public static synchronized void eraseProgress() {
    if (progressShown) {
      ERR.print(ERASE_LINE);
      progressShown = false;
    }
  }

  /** Data is quoted in reasons and tables, and must not steer the terminal. */
  private static String printable(String text) {
    return CONTROL
        .matcher(text)
        .replaceAll(found -> String.format("\\\\x%02x", (int) found.group().charAt(0)));
  }

  /** A command line that can be pasted into a shell. */
  public static String command(List<String> arguments) {
    return Stream.concat(
            Stream.of(System.getProperty("plumline.command", "plumline")), arguments.stream())
        .map(
            word ->
                SHELL_WORD.matcher(word).matches() ? word : "'" + word.replace("'", "'\\''") + "'")
        .collect(joining(" "));
  }

  /** A path as short as the working directory allows. */
  public static String path(Path path) {
    Path here = Path.of("").toAbsolutePath();
    return (path.startsWith(here) && !path.equals(here) ? here.relativize(path) : path).toString();
  }

  static String shortened(String text, int longest) {
    return text.length() > longest ? text.substring(0, longest) + "…" : text;
  }

  public static String number(long value) {
    return String.format(Locale.ROOT, "%,d", value);
  }

  /** A number with its noun, as in "1 record" and "2,000 records". */
  public static String count(long value, String noun) {
    return number(value) + " " + noun + (value == 1 ? "" : "s");
  }

  public static String duration(Duration time) {
    if (time.toMillis() < 1000) {
      return time.toMillis() + " ms";
    }
    if (time.toSeconds() < 60) {
      return String.format(Locale.ROOT, "%.1f s", time.toMillis() / 1000.0);
    }
    return time.toHours() == 0
        ? time.toMinutes() + " min " + time.toSecondsPart() + " s"
        : time.toHours() + " h " + time.toMinutesPart() + " min";
  }
}
