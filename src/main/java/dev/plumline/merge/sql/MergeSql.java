package dev.plumline.merge.sql;

import static java.util.stream.Collectors.joining;

import dev.plumline.db.Server;
import dev.plumline.db.Sql;
import dev.plumline.schema.Column;
import dev.plumline.schema.Target;
import dev.plumline.stage.StagedRows;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The statements for a merged table, whose stored rows are found by their key. */
public final class MergeSql extends InsertSql {
  private final Lookup lookup;

  public MergeSql(Server server, Target target, StagedRows staged, Lookup lookup) {
    super(server, target, staged);
    this.lookup = lookup;
  }

  @Override
  public ScreenSql screen(Map<String, String> collations) {
    return new ScreenSql.Merged(this, collations);
  }

  public String delete(Step step) {
    return delete(rows(step), deleted(step));
  }

  /** The match of a delete, which spares a newer stored row. */
  String deleted(Step step) {
    return match(step) + and(values.guard().outlivesDelete().map(newer -> "NOT " + newer));
  }

  /** The match of an update. The insert must not share its guard, or it would add the key again. */
  private String updated() {
    return match(Step.WRITE) + and(values.updates());
  }

  private static String and(Optional<String> condition) {
    return condition.map(sql -> "\n  AND " + sql).orElse("");
  }

  /** A query for the {@code _id} of each live staged row whose key is stored. */
  public String storedIds() {
    return "SELECT _id FROM " + matches("g._id") + " s";
  }

  /** What holds of a staged row, {@code g}, that is more than a delete; empty if each is. */
  public static Optional<String> makesRow(Target target, StagedRows staged) {
    return new ColumnSql(target, staged).guard().makesRow();
  }

  /** Whether stored rows are updated. Beside other entries, {@code keep} has set them aside. */
  public boolean updates() {
    return !target.rules().keeps() || target.rules().share().withOthers();
  }

  private String delete(String rows, String condition) {
    return "DELETE FROM %s t\nUSING %s g\nWHERE %s".formatted(table.sql(), rows, condition);
  }

  /** Whether any row may change its distribution or partition column. */
  public boolean moves() {
    return !placing().isEmpty();
  }

  private List<Column> placing() {
    return values.written().filter(column -> places(column) && !values.isKey(column)).toList();
  }

  /**
   * Moves such rows, which Greenplum cannot always do in an update: the row is inserted as it will
   * be, then deleted as it was.
   *
   * @param current the columns that the table has now, without generated ones
   */
  public List<String> move(List<String> current) {
    String moves =
        updated()
            + placing().stream().map(this::changes).collect(joining(" OR ", "\n  AND (", ")"));
    String moved =
        current.stream()
            .map(
                name -> table.column(name).map(values::updated).orElse("t." + Sql.identifier(name)))
            .collect(joining(",\n       "));

    String names = current.stream().map(Sql::identifier).collect(joining(", "));
    String overriding = server.version() >= 100000 ? OVERRIDING : "";
    String insert =
        "INSERT INTO %s (%s)%s\nSELECT %s\nFROM %1$s t, %s g\nWHERE %s"
            .formatted(table.sql(), names, overriding, moved, liveRows(), moves);
    return List.of(insert, delete(liveRows(), moves));
  }

  private String changes(Column column) {
    return "t.%s IS DISTINCT FROM CAST(%s AS %s)"
        .formatted(column.sql(), values.updated(column), column.type().declared());
  }

  /** Empty if the rows give nothing but their keys. */
  public Optional<String> update() {
    return update(
        values
            .written()
            .filter(column -> !values.isKey(column) && !places(column))
            .filter(column -> column.filling() != Column.Filling.IDENTITY_ALWAYS)
            .map(column -> column.sql() + " = " + values.updated(column)),
        updated());
  }

  /**
   * Gives rows what a delete and an insert would, for those that others refer to. An identity
   * stays.
   *
   * @param current as for {@link #move}
   */
  public Optional<String> replace(List<String> current) {
    return update(
        current.stream()
            .filter(name -> !target.keyNames().contains(name))
            .filter(name -> table.column(name).filter(Column::identity).isEmpty())
            .map(name -> Sql.identifier(name) + " = " + inserted(name)),
        match(Step.WRITE));
  }

  private String inserted(String name) {
    return table.column(name).map(values::inserted).orElse("DEFAULT");
  }

  private Optional<String> update(Stream<String> each, String condition) {
    String assignments = each.collect(joining(",\n    "));
    String update =
        "UPDATE %s t\nSET %s\nFROM %s g\nWHERE %s"
            .formatted(table.sql(), assignments, liveRows(), condition);
    return assignments.isEmpty() ? Optional.empty() : Optional.of(update);
  }

  /**
   * The same, giving the {@code _id} of the staged row for each row that it changes. Empty unless
   * it scans the table, and is to change every row that it finds.
   */
  public Optional<String> updateReturning() {
    return update()
        .filter(update -> lookup instanceof Lookup.ByScan && values.updates().isEmpty())
        .map(update -> update + "\nRETURNING g._id");
  }

  @Override
  public List<String> insert() {
    String stored = matches(keys().map(key -> "t." + key.sql()).collect(joining(", ")));
    return insertIf("NOT EXISTS (SELECT 1 FROM %s t WHERE %s)".formatted(stored, sameKey()));
  }

  /** Inserts the rows that {@link #updateReturning} did not give. */
  public List<String> insertAllBut(UpdatedRows updated) {
    return insertIf(updated.missed());
  }

  private List<String> insertIf(String missing) {
    return insertWhere(
        Stream.concat(values.guard().makesRow().stream(), Stream.of(missing)).toList());
  }

  @Override
  String liveRows() {
    return rows(Step.WRITE);
  }

  /**
   * The stored rows that have a live staged one. Joining first keeps the target out of the hash
   * table of a further join, and OFFSET stops the planner from undoing that.
   */
  String matches(String list) {
    return "(SELECT %s FROM %s t, %s g WHERE %s OFFSET 0)"
        .formatted(list, table.sql(), liveRows(), match(Step.WRITE));
  }

  String rows(Step step) {
    // The planner takes each such condition to leave one row in two hundred.
    String few = lookup.understated() ? " AND _id + 0 = _id AND _after + 0 = _after" : "";
    return staged.select("*", " AND " + step.condition() + few);
  }

  String match(Step step) {
    if (lookup instanceof Lookup.ByScan scan) {
      return sameKey()
          + scan.filters().stream().map(filter -> "\n  AND " + filter.sql()).collect(joining());
    }
    List<String> indexed = ((Lookup.ByIndex) lookup).columns();
    String among = "%s = ANY (ARRAY(SELECT DISTINCT %s FROM %s g))";
    String listed =
        keys()
            .filter(key -> indexed.contains(key.name()))
            .map(key -> among.formatted(stored(key), values.value(key), rows(step)))
            .collect(joining(" AND "));
    // Greenplum would copy a plain condition to the staged rows, and search the list for each one.
    Column first = target.columns().get(target.place(indexed.get(0)));
    String never = server.greenplum() ? " OR " + stored(first) + " = ANY ('{}')" : "";
    return sameKey() + "\n  AND (" + listed + never + ")";
  }

  String sameKey() {
    return keys().map(key -> stored(key) + " = " + values.value(key)).collect(joining(" AND "));
  }

  /** A domain over an enum has no operators of its own. */
  private static String stored(Column key) {
    return "t." + key.sql() + (key.type().labels().isEmpty() ? "" : "::" + key.type().sql());
  }

  private Stream<Column> keys() {
    return target.keyColumns().stream();
  }

  private boolean places(Column column) {
    return server.greenplum()
        && (table.distribution().columns().contains(column.name())
            || table.partitionColumns().contains(column.name()));
  }
}
