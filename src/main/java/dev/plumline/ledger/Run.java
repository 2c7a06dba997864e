package dev.plumline.ledger;

import dev.plumline.db.Session;
import java.io.Serializable;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * One submission of a job. It stays the same through the restarts that Flink makes by itself.
 *
 * @param id random; it names the run's staging tables
 * @param submittedMicros by the target's clock. Of two continuous runs with one name, the later
 *     displaces the earlier
 * @param allowReplay whether it may start from before the last commit
 * @param continues whether it goes on after the last commit even without state, so that {@code
 *     pre-sql} is not due
 * @param warnings by table id, what its first commit is to record if it starts without state
 */
public record Run(
    String id,
    long submittedMicros,
    boolean allowReplay,
    boolean continues,
    Map<String, List<String>> warnings)
    implements Serializable {
  public static Run submit(Session session, boolean allowReplay) throws SQLException {
    long now = session.number("SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint");
    return new Run(UUID.randomUUID().toString().substring(24), now, allowReplay, false, Map.of());
  }

  /** The same run, with what it is to do if it has no state. */
  public Run withoutState(boolean continues, Map<String, List<String>> warnings) {
    return new Run(id, submittedMicros, allowReplay, continues, warnings);
  }
}
