package dev.plumline.console;

import dev.plumline.config.JobSpec;
import dev.plumline.config.Login;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.GlobalConfiguration;

/**
 * Hides the job's passwords in the log and in errors. Plumline's own messages hold none; this is
 * for those of drivers, Flink and the database.
 */
public final class Passwords {
  private static final String HIDDEN = "***";

  /** Hiding a shorter one would garble ordinary text, and so give it away. */
  private static final int SHORTEST = 4;

  // A password such as "postgres" is left alone where it is part of a longer name or a path.
  private static final String NOT_AFTER_NAME = "(?<![\\w./])";
  private static final String NOT_BEFORE_NAME = "(?![\\w/]|\\.\\w)";

  private static final Pattern ASSIGNMENT =
      Pattern.compile("(?i)((?:password|passwd|pwd|secret)[\\w.-]*=)(\"[^\"]*\"|[^\\s&;',]+)");
  private static final Pattern USER_INFO = Pattern.compile("(://[^\\s/:@]*:)([^\\s/]+)@");
  private static final Pattern NEXT_ARGUMENT =
      Pattern.compile("(?i)('-[\\w.-]*(?:password|passwd|pwd|secret)[\\w.-]*', ').*");

  private static final Map<String, Pattern> KNOWN = new ConcurrentHashMap<>();

  private Passwords() {}

  /** Whether the value of this Flink or Kafka option is a credential. */
  public static boolean sensitive(String key) {
    return GlobalConfiguration.isSensitive(key)
        || key.toLowerCase(Locale.ROOT).replaceAll("[._-]", "").contains("accesskey");
  }

  public static void learn(JobSpec job, Configuration flink) {
    learn(job.target().login());
    flink.toMap().forEach(Passwords::learn);
    Stream.ofNullable(job.upstream()).forEach(Passwords::learn);
    Stream.ofNullable(job.source().input().login()).forEach(Passwords::learn);
    Stream.ofNullable(job.source().registry()).forEach(Passwords::learn);
    job.source().input().properties().forEach((key, value) -> learn(key, value.reveal()));
  }

  private static void learn(String key, String value) {
    // Flink also counts as sensitive the switches and durations of its token handling.
    if (GlobalConfiguration.isSensitive(key) && !key.startsWith("security.delegation.")) {
      add(value);
      learnWithin(value);
    }
  }

  private static void learn(Login login) {
    learnWithin(login.url().reveal());
    if (login.password() != null) {
      add(login.password().reveal());
    }
  }

  private static void learnWithin(String text) {
    Stream.of(ASSIGNMENT, USER_INFO)
        .flatMap(pattern -> pattern.matcher(text).results())
        .forEach(found -> add(found.group(2).replace("\"", "")));
  }

  private static void add(String password) {
    if (password.length() >= SHORTEST) {
      KNOWN.put(
          password, Pattern.compile(NOT_AFTER_NAME + Pattern.quote(password) + NOT_BEFORE_NAME));
    }
  }

  public static String hide(String text) {
    String hidden = text;
    for (Map.Entry<String, Pattern> known : KNOWN.entrySet()) {
      if (hidden.contains(known.getKey())) {
        hidden = known.getValue().matcher(hidden).replaceAll(HIDDEN);
      }
    }
    return hidden;
  }

  /** For text that is quoted before any job is read, such as a mistyped argument. */
  public static String hideAssignments(String text) {
    String hidden = ASSIGNMENT.matcher(text).replaceAll("$1" + HIDDEN);
    hidden = NEXT_ARGUMENT.matcher(hidden).replaceAll("$1" + HIDDEN + "'");
    return USER_INFO.matcher(hidden).replaceAll("$1" + HIDDEN + "@");
  }
}
