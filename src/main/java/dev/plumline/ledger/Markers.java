package dev.plumline.ledger;

import dev.plumline.change.Event;
import dev.plumline.change.LoadedRow;
import dev.plumline.change.MarkedRow;
import dev.plumline.db.Server;
import dev.plumline.db.Session;
import dev.plumline.db.Sql;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Target;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.util.function.FunctionUtils;
import org.jspecify.annotations.Nullable;

/**
 * A job's markers: for each key that a reject is about, the columns that newer records have given,
 * and whether one has deleted the row. Whoever writes them holds the commit lock.
 *
 * <p>The fold reports on the markers that it has in state, by the records' versions. For any other
 * marker, each row that is committed later counts as newer. A marker is {@code settled} once its
 * reject is gone, and stays until the fold has heard of that.
 */
public record Markers(WorkSchema work) {
  /** Stands for the version of a row that came without one. It is above all others. */
  private static final String UNKNOWN = "decode('ffff', 'hex')";

  private static final int SETTLED_AT_ONCE = 20_000;

  public String table() {
    return work.table(definition().name());
  }

  private WorkSchemaFormat.Definition definition() {
    return WorkSchemaFormat.markers(work.job());
  }

  /** They do from the job's first reject on. */
  public boolean exist(Session session) throws SQLException {
    return work.hasTable(session, definition().name());
  }

  public void create(Session session, Server server) throws SQLException {
    if (!exist(session)) {
      work.add(session, server, definition());
      session.execute("CREATE INDEX ON " + table() + " (reject) WHERE settled");
    }
  }

  /** The ids of the tables that have any. */
  public List<String> tables(Session session) throws SQLException {
    return session.list("SELECT DISTINCT table_name FROM " + table(), row -> row.getString(1));
  }

  /**
   * Adds one table's markers from the fold's first reports. A key that the column no longer takes
   * leaves its rejects without.
   *
   * @param rejects as {@link RejectNotes#numbered} gave them
   */
  public void addReported(
      Session session, Plan plan, Target target, Commit commit, String reports, String rejects)
      throws SQLException {
    String insert =
        """
        INSERT INTO %s (id, reject, run, table_name, key, marked, overtaken, deleted, latest, reported)
        SELECT m.marker, r._at, %s, m.table_name, %s, m.marked, m.overtaken, m.deleted, m.latest, %s
        FROM %s m JOIN %s r USING (note) WHERE m.table_name = %s AND m.key_columns = %s"""
            .formatted(
                table(),
                Sql.literal(commit.run()),
                KeyText.ofStored(plan, target, place -> "m.key[" + (place + 1) + "]"),
                Sql.literal(commit.token()),
                reports,
                rejects,
                Sql.literal(target.id()),
                Sql.literal(String.join(",", target.keyNames())));
    var unused = session.refusal(inside -> inside.execute(insert));
  }

  /** Takes the fold's later reports. */
  public void update(Session session, Commit commit, String reports) throws SQLException {
    session.execute(
        """
        UPDATE %s m SET %s, latest = greatest(m.latest, g.latest), reported = %s
        FROM (SELECT DISTINCT ON (marker) * FROM %s r WHERE note IS NULL AND NOT done ORDER BY marker, _after DESC, _id DESC) g
        WHERE m.id = g.marker;
        DELETE FROM %1$s m USING %4$s g WHERE g.done AND m.id = g.marker"""
            .formatted(table(), adding(), Sql.literal(commit.token()), reports));
  }

  /** The assignments that add what {@code g} says to what {@code m} has. */
  private static String adding() {
    return "overtaken = ARRAY(SELECT DISTINCT unnest(m.overtaken || g.overtaken)), deleted = m.deleted OR g.deleted";
  }

  /** Adds the markers of refused rows, which are {@link RejectNotes#numbered}. */
  public void addRefused(Session session, Target target, String key, String rows)
      throws SQLException {
    session.execute(
        """
        INSERT INTO %s (id, reject, run, table_name, key, overtaken, deleted)
        SELECT -round(extract(epoch FROM _at) * 1000000)::bigint, _at, '', %s, %s, '{}', false FROM %s g"""
            .formatted(table(), Sql.literal(target.id()), key, rows));
  }

  /**
   * Takes rows as newer than every marker of their keys that the fold has not reported on in this
   * commit.
   *
   * @param rows a subquery for each one's {@code key}, {@code overtaken} and {@code deleted}
   */
  public void overtake(Session session, Target target, String token, String rows)
      throws SQLException {
    session.execute(
        """
        UPDATE %s m SET %s, latest = %s FROM %s g
        WHERE m.table_name = %s AND m.key = g.key AND NOT m.deleted AND m.reported IS DISTINCT FROM %s
          AND (g.deleted OR NOT m.overtaken @> g.overtaken OR m.latest IS DISTINCT FROM %3$s)"""
            .formatted(
                table(), adding(), UNKNOWN, rows, Sql.literal(target.id()), Sql.literal(token)));
  }

  /** Takes a table's rejects from before a time as replaced, since it has been written anew. */
  public void replacedBefore(Session session, String id, Instant time) throws SQLException {
    replace(session, id, "reject < ?::timestamptz", time.toString());
    new TableWrites(work).replace(session, id, time);
  }

  /** The same for a truncate, and the markers that the fold has not reported on in its commit. */
  public void truncated(Session session, String id, String token) throws SQLException {
    replace(session, id, "reported IS DISTINCT FROM ?", token);
  }

  private void replace(Session session, String id, String condition, String value)
      throws SQLException {
    if (exist(session)) {
      session.update(
          "UPDATE %s SET deleted = true, latest = %s WHERE table_name = ? AND NOT deleted AND %s"
              .formatted(table(), UNKNOWN, condition),
          id,
          value);
      new TableWrites(work).wrote(session, Map.of(id, true));
    }
  }

  /** Lets go of the markers {@code e} for which a condition holds. */
  public void settle(Session session, String condition, Object... parameters) throws SQLException {
    // Only a continuous run has state that must hear of it.
    String unheard = Claim.holder(session, work).isPresent() ? "marked IS NULL AND " : "";
    session.update("DELETE FROM " + table() + " e WHERE " + unheard + condition, parameters);
    session.update(
        "UPDATE " + table() + " e SET settled = true WHERE NOT settled AND " + condition,
        parameters);
  }

  /** The first of those that the fold has yet to hear of. */
  public List<Event.Settled> settled(Session session) throws SQLException {
    return !exist(session)
        ? List.of()
        : session.list(
            "SELECT id, marked, loaded, overtaken, deleted FROM %s WHERE settled ORDER BY reject LIMIT %d"
                .formatted(table(), SETTLED_AT_ONCE),
            row ->
                new Event.Settled(
                    row.getLong(1),
                    FunctionUtils.uncheckedFunction(MarkedRow.FORMAT::fromBytes)
                        .apply(row.getBytes(2)),
                    stillNewest(row)));
  }

  /** What {@code retry} wrote, without what has been written over it since. */
  private static @Nullable LoadedRow stillNewest(ResultSet row) throws SQLException {
    byte[] stored = row.getBytes(3);
    if (stored == null || row.getBoolean(5)) {
      return null;
    }
    LoadedRow loaded = FunctionUtils.uncheckedFunction(LoadedRow.FORMAT::fromBytes).apply(stored);
    List<String> overtaken = Session.strings(row, 4);
    Map<String, @Nullable String> values = new LinkedHashMap<>(loaded.values());
    values.keySet().removeAll(overtaken);
    return values.isEmpty() && !overtaken.isEmpty()
        ? null
        : new LoadedRow(loaded.delete(), loaded.key(), values);
  }
}
