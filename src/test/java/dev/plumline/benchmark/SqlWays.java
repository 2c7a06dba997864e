package dev.plumline.benchmark;

import dev.plumline.db.Session;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;

/** The ways that need no stream processor: one COPY, and SQL in the same transaction. */
final class SqlWays {
  private static final String COLUMNS = "id, c1, c2, c3, c4, c5, crt_time";

  private SqlWays() {}

  /** Loads the raw changes, folds them with window functions, and replaces the rows. */
  static Timing allSql(Trial trial, Workload workload) throws Exception {
    Path csv =
        trial.bench.input(
            workload.name() + ".csv",
            out -> {
              for (int number = 0; number < workload.changes(); number++) {
                writeRow(out, apply(new int[workload.columns() + 2], workload, number));
              }
            });
    // Counted from the newest change back, the rows with a count of 1 hold a column's last value.
    return load(
        trial,
        csv,
        """
        CREATE TEMP TABLE merged ON COMMIT DROP AS
        SELECT f.id, %s, f.crt_time
        FROM (SELECT id, crt_time, %s, latest
              FROM (SELECT *, %s, row_number() OVER newest = 1 AS latest
                    FROM s WINDOW newest AS (PARTITION BY id ORDER BY crt_time DESC ROWS UNBOUNDED PRECEDING)) counted
              WINDOW history AS (PARTITION BY id)) f
        LEFT JOIN t ON t.id = f.id WHERE latest %s"""
            .formatted(
                workload.eachColumn("coalesce(f.c#, t.c#) AS c#", ", "),
                workload.eachColumn("max(CASE WHEN n# = 1 THEN c# END) OVER history AS c#", ", "),
                workload.eachColumn("count(c#) OVER newest AS n#", ", "),
                distribution(trial)),
        "ANALYZE merged (id)",
        "DELETE FROM t USING merged WHERE t.id = merged.id",
        "INSERT INTO t SELECT " + COLUMNS + " FROM merged");
  }

  /** Loads one row a key, whose folding is not timed, and merges it. */
  static Timing floor(Trial trial, Workload workload, boolean sorted) throws Exception {
    Path csv =
        trial.bench.input(
            workload.name() + (sorted ? "-sorted.csv" : "-folded.csv"),
            out -> {
              Map<Integer, int[]> rows = sorted ? new TreeMap<>() : new LinkedHashMap<>();
              for (int number = 0; number < workload.changes(); number++) {
                apply(
                    rows.computeIfAbsent(
                        workload.change(number).id(), id -> new int[workload.columns() + 2]),
                    workload,
                    number);
              }
              for (int[] row : rows.values()) {
                writeRow(out, row);
              }
            });
    return load(
        trial,
        csv,
        "UPDATE t SET %s, crt_time = s.crt_time FROM s WHERE t.id = s.id"
            .formatted(workload.eachColumn("c# = coalesce(s.c#, t.c#)", ", ")),
        "INSERT INTO t SELECT "
            + COLUMNS
            + " FROM s WHERE NOT EXISTS (SELECT 1 FROM t WHERE t.id = s.id)");
  }

  /** A row is its id, its columns with 0 for none, and the number of its last change. */
  private static int[] apply(int[] row, Workload workload, int number) {
    Workload.Change change = workload.change(number);
    row[0] = change.id();
    for (int i = 0; i < change.columns().length; i++) {
      row[change.columns()[i]] = change.values()[i];
    }
    row[row.length - 1] = number;
    return row;
  }

  private static void writeRow(Writer out, int[] row) throws IOException {
    for (int i = 0; i < row.length - 1; i++) {
      out.append(row[i] == 0 ? "" : Integer.toString(row[i])).append(',');
    }
    out.append(Workload.time(row[row.length - 1])).append('\n');
  }

  private static Timing load(Trial trial, Path csv, String... statements) throws Exception {
    return transaction(
        trial,
        session -> {
          session.execute(
              "CREATE TEMP TABLE s (id int, c1 int, c2 int, c3 int, c4 int, c5 int, crt_time timestamp) ON COMMIT DROP "
                  + distribution(trial));
          trial.database.copy("s", csv);
          session.execute("ANALYZE s (id)");
          for (String statement : statements) {
            session.execute(statement);
          }
        });
  }

  /** Times one. Its session gets the memory and planner settings that Plumline gives a merge. */
  static Timing transaction(Trial trial, Session.Task task) throws Exception {
    Database database = trial.database;
    database.execute("SET work_mem = '256MB'");
    if (trial.bench.server.greenplum()) {
      database.execute("SET optimizer = off; SET gp_autostats_mode = none");
      database.execute("SET statement_mem = '512MB'");
    } else if (trial.bench.server.version() >= 110000) {
      database.execute("SET jit = off");
    }
    double seconds = trial.seconds(() -> database.session().transaction(task.asWork()));
    return new Timing(seconds, seconds);
  }

  private static String distribution(Trial trial) {
    return trial.bench.server.greenplum() ? "DISTRIBUTED BY (id)" : "";
  }
}
