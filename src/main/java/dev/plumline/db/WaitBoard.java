package dev.plumline.db;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.config.JobSpec;
import dev.plumline.config.TargetSpec;
import dev.plumline.db.Wait.Notice;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Where {@code status} finds a job's waits. A watcher's session holds an advisory lock that names
 * the job, and its latest statement lists the waits in comments, which {@code pg_stat_activity}
 * shows. Nothing is written, so this works on a full disk, and no wait outlives its process.
 */
public final class WaitBoard {
  /** The server keeps 1,024 bytes of a statement by default. */
  private static final int ROOM = 1000;

  private static final int SHORTEST_LINE = 200;
  private static final Pattern LINE = Pattern.compile("(?m)^-- (\\d+)\t([^\t\n]*)\t?([^\n]*)");

  private final Session session;
  private final Server server;
  private String posted = "";

  WaitBoard(Session session, TargetSpec target, String job) throws SQLException {
    this.session = session;
    this.server = Server.of(session);
    session.execute("SELECT pg_advisory_lock_shared(" + lock(target, job) + ")");
  }

  private static long lock(TargetSpec target, String job) {
    return Fingerprint.of("plumline " + target.workSchema() + " waits " + job);
  }

  /** Which of these server processes wait for a lock. What was posted stays in view meanwhile. */
  List<LockWait> locks(Collection<Integer> backends) throws SQLException {
    return backends.isEmpty()
        ? List.of()
        : session.list(posted + "\n" + LockWait.query(server, backends), LockWait::read);
  }

  void post(Collection<Notice> notices) throws SQLException {
    posted = comments(notices);
    session.execute(posted + "\nSELECT 1");
  }

  private String comments(Collection<Notice> notices) {
    StringBuilder comments = new StringBuilder();
    for (Notice notice : notices) {
      long seconds = notice.lasted().toSeconds();
      String line =
          "\n-- " + seconds + "\t" + plain(notice.subject()) + "\t" + plain(notice.reason());
      comments.append(clip(line, Math.max(SHORTEST_LINE, ROOM / notices.size())));
    }
    return comments.toString();
  }

  /** Only a line break could end a comment. */
  private String plain(String text) {
    return server.storable(text.replaceAll("\\p{Cc}", " "));
  }

  private static String clip(String line, int bytes) {
    byte[] text = line.getBytes(UTF_8);
    return text.length <= bytes
        ? line
        : new String(text, 0, bytes - 3, UTF_8).replace("\uFFFD", "") + "...";
  }

  /** What the job's processes wait for now, the longest first. */
  public static List<Notice> read(Session session, JobSpec job) throws SQLException {

    String query =
        "SELECT coalesce(query, '') FROM pg_stat_activity WHERE pid IN "
            + LockWait.holders(lock(job.target(), job.name()));
    List<String> statements =
        session.rehearse(
            inside -> {
              // Only the role that logged in sees a statement, and target.session may leave it.
              inside.execute("SET LOCAL ROLE NONE");
              return inside.list(query, row -> row.getString(1));
            });
    List<Notice> notices = new ArrayList<>();
    for (String statement : statements) {
      if (statement.isEmpty() || statement.startsWith("<")) {
        String advice = "log in as the job does, on a server with track_activities on";
        notices.add(new Notice("something that this role cannot see", advice, Duration.ZERO));
      }
      for (Matcher line = LINE.matcher(statement); line.find(); ) {
        Duration lasted = Duration.ofSeconds(Long.parseLong(line.group(1)));
        notices.add(new Notice(line.group(2), line.group(3), lasted));
      }
    }
    return List.copyOf(WaitWatcher.longestOfEachSubject(notices));
  }
}
