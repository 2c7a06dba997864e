package dev.plumline.stage;

import dev.plumline.change.Event;
import dev.plumline.change.Receipt;
import dev.plumline.config.TableSpec.Mode;
import dev.plumline.db.Database;
import dev.plumline.db.Fault;
import dev.plumline.db.Session;
import dev.plumline.ledger.StagingName;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Target;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Writes windows to staging, each in a short transaction of its own that touches one table. */
final class StageWriter {
  /**
   * Each writer has this many ids, and starts at a random one in the first half, so that no earlier
   * attempt's rows are taken for its own.
   */
  private static final long IDS_PER_WRITER = 10_000_000_000_000L;

  private final Plan plan;
  private final Database database;
  private final Transport bulk;
  private final WorkSchema work;
  private final Map<String, Long> nextIds = new HashMap<>();
  private final int subtask;

  /** The receipt for a window's rows, if any are left, and those that staging itself refused. */
  record Written(Receipt.@Nullable Staged receipt, List<Event.Reject> rejects) {}

  /** Rows go by {@code bulk}, unless their table's mode asks for INSERT. */
  StageWriter(Plan plan, Database database, Transport bulk, int subtask) {
    this.bulk = bulk;
    this.plan = plan;
    this.database = database;
    this.work = new WorkSchema(plan.job());
    this.subtask = subtask;
  }

  Written write(StagingName staging, RowWindow window) throws SQLException, InterruptedException {
    Target target = window.target();
    try {
      return new Written(stage(target, staging, window), List.of());
    } catch (SQLException e) {
      if (Fault.of(e) != Fault.BAD_DATA) {
        throw e;
      }
      String into = work.table(staging.toString()) + StagingSql.of(plan, target).names();
      CopyText rows = window.text();
      List<Event.Reject> rejects =
          window.remove(
              database.retrying(session -> refusals(session, into, rows, 0, rows.rows())));
      return new Written(window.text().rows() > 0 ? stage(target, staging, window) : null, rejects);
    }
  }

  /**
   * The reason, by its place, for each row that even staging refuses, such as one with too many
   * long values for a page. Halves are tried in transactions that are rolled back.
   */
  private static Map<Integer, String> refusals(
      Session session, String into, CopyText rows, int from, int to) throws SQLException {
    Map<Integer, String> reasons = new HashMap<>();
    byte[] part = rows.slice(from, to);
    try {
      session.rehearse(inside -> inside.copy("COPY " + into + " FROM STDIN", part, part.length));
    } catch (SQLException e) {
      if (Fault.of(e) != Fault.BAD_DATA) {
        throw e;
      } else if (to - from == 1) {
        reasons.put(from, Fault.describe(e));
      } else {
        reasons.putAll(refusals(session, into, rows, from, (from + to) / 2));
        reasons.putAll(refusals(session, into, rows, (from + to) / 2, to));
      }
    }
    return reasons;
  }

  private Receipt.Staged stage(Target target, StagingName staging, RowWindow window)
      throws SQLException, InterruptedException {
    return window.receipt(
        staging,
        write(staging, StagingSql.of(plan, target), window.text(), target.mode() == Mode.INSERT));
  }

  /** Stages the rows, and gives the first one's id. */
  long write(StagingName staging, StagingSql.StagingTable table, CopyText rows, boolean byInsert)
      throws SQLException, InterruptedException {
    String name = work.table(staging.toString());
    return database.retrying(
        session -> {
          if (!nextIds.containsKey(name)) {
            // Greenplum 7 ends a transaction that was not asked for after each statement.
            session.atomically(inside -> create(inside, staging, table, rows));
            long offset = ThreadLocalRandom.current().nextLong(IDS_PER_WRITER / 2);
            nextIds.put(name, CopyText.LEAST_ID + subtask * IDS_PER_WRITER + offset);
          }
          // A try that seems to fail may still have committed, so each takes new ids.
          long firstId = nextIds.merge(name, (long) rows.rows(), Long::sum) - rows.rows();
          rows.number(firstId);
          (byInsert ? Transport.INSERT : bulk).send(session, name, table, rows);
          return firstId;
        });
  }

  /** A value that staging compresses enters its table as it is. One that fails is tried again. */
  private void create(
      Session session, StagingName staging, StagingSql.StagingTable table, CopyText first)
      throws SQLException {
    String name = work.table(staging.toString());
    session.lock(work.lock(name));
    if (!work.hasTable(session, staging.toString())) {
      session.execute(table.create(plan.server(), name));
      if (first.resistsCompression()) {
        for (String statement : table.uncompressed(name)) {
          session.execute(statement);
        }
      }
    }
  }
}
