package dev.plumline.verify;

import static java.util.stream.Collectors.joining;

import dev.plumline.db.Session;
import dev.plumline.merge.Lookups;
import dev.plumline.merge.PlannerSettings;
import dev.plumline.merge.sql.Lookup;
import dev.plumline.schema.Column;
import dev.plumline.schema.Target;
import dev.plumline.verify.DiffSql.Scope;
import dev.plumline.verify.Finding.Differences;
import dev.plumline.verify.Finding.Example;
import dev.plumline.verify.Finding.Kind;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The rows in which a table differs from upstream, or seems to, in a temporary table. Beside the
 * columns of {@link DiffSql}, each has an {@code _id} in the order of the keys, and:
 *
 * <ul>
 *   <li>{@code _same}: how many looks in a row have found this version of it;
 *   <li>{@code _changes}: how many have found another;
 *   <li>{@code _reason}: why the database refused the row that mends it.
 * </ul>
 */
final class Suspects {
  private static final int EXAMPLES = 10;
  private static final int LONGEST_VALUE = 200;

  /** Up to this many keys are looked up in an index of the target. */
  private static final int FEW_KEYS = 10_000;

  /**
   * The stream would have written a row between two looks, if it were only in flight. The third
   * rules out a row that came and went.
   */
  private static final String CONFIRMED = "(_same >= 3 OR _flaw IS NOT NULL)";

  private static final String CHANGING = "_changes >= 2";

  /** Those of which the looks so far cannot tell. */
  static final String OPEN = "NOT " + CONFIRMED + " AND NOT " + CHANGING;

  /** Those that are not known to be in flight. */
  static final String STANDING = "NOT " + CHANGING;

  /** Some suspects, whose keys and ids are in the scope's table. */
  record Picked(Scope scope, long count, long first, long last) {}

  private final Session session;
  private final Mirror mirror;
  private final DiffSql diff;
  private final String table;

  Suspects(Session session, Mirror mirror) {
    this.session = session;
    this.mirror = mirror;
    diff = DiffSql.of(mirror);
    table = mirror.temporary("suspects");
  }

  String table() {
    return table;
  }

  /** Compares the whole table with its copies, and gives the number of suspects. */
  long find(boolean withValues) throws SQLException {
    String order = mirror.keyless() ? "_key" : mirror.cells(mirror.identity());
    session.atomically(
        inside ->
            create(
                table,
                null,
                "SELECT row_number() OVER (ORDER BY %s) AS _id, 1 AS _same, 0 AS _changes, NULL::text AS _reason, d.* FROM (%s) d"
                    .formatted(order, diff.differences(null, withValues))));
    return count("true");
  }

  /**
   * Compares the table with its copies again, inside a transaction, and gives the temporary table
   * of the result. Within a scope, its rows have their suspects' ids.
   */
  String compare(@Nullable Scope scope, boolean withValues) throws SQLException {
    String query = diff.differences(scope, withValues);
    String result = mirror.temporary("again");
    create(
        result,
        scope,
        scope == null
            ? query
            : "SELECT s._id, d.* FROM (%s) d JOIN %s s USING (%s)"
                .formatted(query, scope.table(), mirror.cells(mirror.identity())));
    return result;
  }

  /**
   * Forgets the open suspects that no longer differ, and counts the look for the others. The first
   * look had no stamps, so its version is only the start of a later one.
   */
  void lookAgain(@Nullable Scope scope) throws SQLException {
    session.atomically(
        inside ->
            session.execute(
                """
                DELETE FROM %s s WHERE %s AND NOT EXISTS (SELECT 1 FROM %s a WHERE a._key = s._key);
                UPDATE %1$s s
                SET _same = CASE WHEN strpos(now_version, _version) = 1 THEN _same + 1 ELSE 1 END,
                    _changes = _changes + (strpos(now_version, _version) <> 1)::int, _version = now_version,
                    _missing = missing, _extra = extra, _different = different, _columns = names, _flaw = flaw
                FROM (SELECT _key, _version, _missing, _extra, _different, _columns, _flaw FROM %3$s)
                     a (now_key, now_version, missing, extra, different, names, flaw)
                WHERE now_key = _key AND %2$s;
                DROP TABLE %3$s"""
                    .formatted(table, OPEN, compare(scope, false))));
  }

  /** The first suspects that meet a condition. Their table lasts until the next call. */
  Picked pick(String condition, long most) throws SQLException {
    List<Column> key = mirror.target().keyColumns();
    String picked = mirror.temporary("picked");
    String cells = key.stream().map(column -> ", " + mirror.cell(column)).collect(joining());
    session.execute(
        "DROP TABLE IF EXISTS %s; CREATE TABLE %1$s %s AS SELECT _id%s FROM %s WHERE %s ORDER BY _id LIMIT %d%s; ANALYZE %1$s"
            .formatted(picked, storage(), cells, table, condition, most, distribution()));
    return session.one(
        "SELECT count(*), min(_id), max(_id) FROM " + picked,
        row ->
            new Picked(
                scope(picked, row.getLong(1)), row.getLong(1), row.getLong(2), row.getLong(3)));
  }

  private Scope scope(String picked, long keys) {
    Target target = mirror.target();
    List<String> index = keys <= FEW_KEYS && target.merges() ? Lookups.keyIndex(target) : List.of();
    return new Scope(
        picked, index.isEmpty() ? null : target.table().column(index.get(0)).orElseThrow());
  }

  /** Their keys, as text. */
  List<List<String>> keys(Picked picked) throws SQLException {
    return session.list(
        "SELECT ARRAY[%s] FROM %s"
            .formatted(
                Mirror.list(mirror.identity(), column -> mirror.cell(column) + "::text"),
                picked.scope().table()),
        row -> Session.strings(row, 1));
  }

  private void create(String name, @Nullable Scope scope, String query) throws SQLException {
    Column indexed = scope == null ? null : scope.indexed();
    Lookup lookup =
        indexed == null
            ? new Lookup.ByScan(List.of(), false)
            : new Lookup.ByIndex(List.of(indexed.name()));
    PlannerSettings planner = new PlannerSettings(session);
    planner.use(lookup.settings(mirror.plan().server()));
    session.execute("CREATE TABLE %s %s AS %s%s".formatted(name, storage(), query, distribution()));
    planner.restore();
    session.execute("ANALYZE " + name + " (_key)");
  }

  private String storage() {
    return mirror.plan().server().greenplum() ? "WITH (appendonly = false)" : "";
  }

  private String distribution() {
    return mirror.plan().server().greenplum() ? "\nDISTRIBUTED RANDOMLY" : "";
  }

  /** The number of rows in which the suspects that meet a condition differ. */
  long rows(String condition) throws SQLException {
    return session.number(
        "SELECT sum(_missing + _extra + _different) FROM %s WHERE %s".formatted(table, condition));
  }

  long count(String condition) throws SQLException {
    return session.number("SELECT count(*) FROM %s WHERE %s".formatted(table, condition));
  }

  /** All but those that are in flight. Rows that are known to be unmendable come first. */
  Differences differences() throws SQLException {
    List<Example> first = new ArrayList<>();
    String key =
        Mirror.list(
            mirror.identity(),
            column -> "left(%s::text, %d)".formatted(mirror.cell(column), LONGEST_VALUE));
    for (Kind kind : Kind.values()) {
      first.addAll(
          session.list(
              """
              SELECT coalesce(_columns, '{}'), coalesce(_flaw, _reason), %s FROM %s
              WHERE _%s > 0 AND %s ORDER BY _reason IS NULL, _id LIMIT %d"""
                  .formatted(key, table, kind.word(), STANDING, EXAMPLES),
              row -> example(kind, row)));
    }
    List<String> differing =
        session.list(
            "SELECT DISTINCT unnest(_columns) FROM %s WHERE %s".formatted(table, STANDING),
            row -> row.getString(1));
    List<String> columns =
        mirror.compared().stream().map(Column::name).filter(differing::contains).toList();
    long changing = count(CHANGING);
    return session.one(
        "SELECT sum(_missing), sum(_extra), sum(_different) FROM %s WHERE %s"
            .formatted(table, STANDING),
        row ->
            new Differences(
                row.getLong(1), row.getLong(2), row.getLong(3), changing, columns, first));
  }

  private Example example(Kind kind, ResultSet row) throws SQLException {
    Map<String, @Nullable String> key = new LinkedHashMap<>();
    for (Column column : mirror.identity()) {
      key.put(column.name(), row.getString(key.size() + 3));
    }
    return new Example(kind, key, Session.strings(row, 1), row.getString(2));
  }

  void drop() throws SQLException {
    session.execute("DROP TABLE IF EXISTS " + table + ", " + mirror.temporary("picked"));
  }
}
