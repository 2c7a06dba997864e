package dev.plumline.stage;

import static java.util.stream.Collectors.joining;

import dev.plumline.change.Receipt.StagedColumn;
import dev.plumline.config.JobSpec;
import dev.plumline.config.TableSpec;
import dev.plumline.config.TableSpec.Mode;
import dev.plumline.db.Database;
import dev.plumline.db.Session;
import dev.plumline.ledger.RunSession;
import dev.plumline.ledger.StagingName;
import dev.plumline.schema.Column;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Target;
import dev.plumline.stage.StageWriter.Written;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * COPYs a bounded run's appended rows straight into their tables, in the transaction that becomes
 * the run's commit. So they are written once, and while the input is still being read.
 *
 * <p>Each window is also kept on local disk. After any error the transaction is given up, and the
 * windows are staged after all, which outlasts a lost connection and sets refused rows aside. Once
 * a window of a table is declined, so are its later ones, which keeps their order.
 */
final class DirectAppend implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(DirectAppend.class);

  /** A table whose first window is smaller has too little to gain. */
  private static final int LEAST_BYTES = 1 << 20;

  /**
   * A decoder may wait for a table behind DDL that waits for this transaction. The server cannot
   * see that deadlock, so the transaction is given up when no window comes.
   */
  private static final Duration LONGEST_IDLE = Duration.ofSeconds(30);

  final Database database;
  private final Plan plan;
  private final StageWriter staging;
  private final Spool spool;
  private final Set<String> declined = new HashSet<>();
  private final Map<String, Long> rows = new HashMap<>();
  private boolean givenUp;

  DirectAppend(Plan plan, Database database, StageWriter staging, Path directory) {
    this.staging = staging;
    this.plan = plan;
    this.database = database;
    spool = new Spool(directory);
  }

  /**
   * Whether a job may hold its commit open while it reads. {@code pre-sql} must come before the
   * rows, and DDL would wait for their lock. A query may take any time, and gpfdist is there to
   * spare the coordinator. A template's tables are read on the way, which needs {@link
   * #LONGEST_IDLE}.
   */
  static boolean suits(Plan plan) {
    JobSpec job = plan.job();
    return plan.bounded()
        && job.source().input().readsFiles()
        && job.target().preSql().isEmpty()
        && job.target().gpfdist() == null
        && job.tables().stream().noneMatch(TableSpec::alters)
        && (plan.server().limitsIdling()
            || job.tables().stream().noneMatch(entry -> entry.template() && !entry.wildcard()));
  }

  /** Appends a window, or else stages it. Gives what it has staged. */
  List<Written> write(StagingName name, RowWindow window)
      throws SQLException, IOException, InterruptedException {
    List<Written> staged = new ArrayList<>();
    boolean spooled = false;
    try {
      BitSet places = givenUp ? null : accept(window);
      if (places != null) {
        CopyText text = window.text();
        spool.keep(name, window);
        spooled = true;
        Target target = window.target();
        long copied = database.once(session -> copy(session, target, text, places));
        rows.merge(target.id(), copied, Long::sum);
      }
    } catch (SQLException | IOException e) {
      LOG.info("The run's rows go through staging after all: {}", e.getMessage());
      staged.addAll(stageInstead());
    }
    if (!spooled) {
      staged.add(staging.write(name, window));
    }
    return staged;
  }

  /** Gives the window's {@link #places}, or declines it and gives null. */
  private @Nullable BitSet accept(RowWindow window) throws SQLException {
    String id = window.target().id();
    BitSet places = places(window);
    if (declined.contains(id)
        || places == null
        || !spool.hasRoom()
        || !(rows.containsKey(id) || takesFirst(window))) {
      declined.add(id);
      return null;
    }
    return places;
  }

  /**
   * COPY passes over rules, and fires a statement's trigger for each window. Money is written as a
   * number, which not every {@code lc_monetary} reads as one.
   */
  private boolean takesFirst(RowWindow window) throws SQLException {
    Target target = window.target();
    boolean money = target.columns().stream().map(Column::type).anyMatch(StagingSql::isMoney);
    String plain =
        "SELECT 1 FROM pg_class WHERE oid = ?::regclass AND NOT relhastriggers AND NOT relhasrules"
            + (money ? " AND '-1234.5'::money = (-1234.5)::money" : "");
    return target.mode() == Mode.COPY
        && target.table().stored()
        && target.computed().isEmpty()
        && window.text().length() >= LEAST_BYTES
        && database.once(session -> session.exists(plain, target.table().sql()));
  }

  /**
   * The columns that COPY must name. Null if some rows give a column and others leave it to its
   * default, which one COPY cannot say.
   */
  private static @Nullable BitSet places(RowWindow window) {
    BitSet places = new BitSet();
    List<StagedColumn> staged = window.columns();
    for (int place = 0; place < staged.size(); place++) {
      Column column = window.target().columns().get(place);
      StagedColumn about = staged.get(place);
      if (!about.absent() || (column.defaultSql() == null && !column.identity())) {
        places.set(place);
      } else if (about.valued() || about.nulled()) {
        return null;
      }
    }
    return places.isEmpty() ? null : places;
  }

  private long copy(Session session, Target target, CopyText text, BitSet places)
      throws SQLException {
    String names =
        places.stream().mapToObj(target.columns()::get).map(Column::sql).collect(joining(", "));
    int first = StagingSql.of(plan, target).firstCell();
    int length = text.project(first, places, target.columns().size());
    String statement = "COPY %s (%s) FROM STDIN".formatted(target.table().sql(), names);
    if (rows.isEmpty()) {
      session.begin();
      Duration beforeTheDecoderFails = RunSession.lockTimeout(plan).dividedBy(2);
      session.limitIdling(Collections.min(List.of(LONGEST_IDLE, beforeTheDecoderFails)));
    }
    return session.copy(statement, text.array(), length);
  }

  /** The rows that the open transaction holds, by table. */
  Map<String, Long> rows() {
    return Map.copyOf(rows);
  }

  /** Ends the transaction, which has not committed, and stages the rows that it held. */
  List<Written> stageInstead() throws SQLException, IOException, InterruptedException {
    givenUp = true;
    rows.clear();
    database.close();
    List<Written> staged = new ArrayList<>();
    for (Spool.Kept kept = spool.next(); kept != null; kept = spool.next()) {
      staged.add(staging.write(kept.name(), kept.window()));
    }
    return staged;
  }

  @Override
  public void close() throws IOException {
    database.close();
    spool.close();
  }
}
