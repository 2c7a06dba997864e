package dev.plumline.evolve;

import dev.plumline.config.TableSpec;
import dev.plumline.config.TableSpec.Evolve;
import dev.plumline.db.Sql;
import dev.plumline.evolve.Alteration.Kind;
import dev.plumline.evolve.TableFacts.Attribute;
import dev.plumline.evolve.TableFacts.Dependent;
import dev.plumline.evolve.WantedColumns.Wanted;
import dev.plumline.schema.Names;
import dev.plumline.schema.SourceShape;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** The DDL that makes a table fit a shape, as far as its entry's words allow. It is pure. */
final class Ddl {
  static final int MOST_COLUMNS = 1000;
  static final String FULL =
      "the table has the limit of 1,000 columns, so further fields are dropped; list those that are wanted in columns";

  /** Gives the type of an SQL expression over some columns, if it can be worked out from them. */
  interface Typer extends BiFunction<String, Map<String, String>, Optional<String>> {}

  final List<Alteration> alterations = new ArrayList<>();

  /** Whether fields get no column because of {@link #MOST_COLUMNS}. */
  boolean full;

  /** Why a missing table cannot be made from this shape, which another record's may mend. */
  @Nullable String obstacle;

  private final Fit fit;
  private final TableSpec entry;
  private final boolean greenplum;
  private final ZoneId zone;
  private final WantedColumns wanted;
  private final String alter;

  /** The table's columns as they will be, with their types. */
  private final Map<String, String> types = new LinkedHashMap<>();

  /** The new ones, with their fields. */
  private final Map<String, String> made = new LinkedHashMap<>();

  /**
   * Works it out.
   *
   * @param table null if it does not exist
   * @param zone the source's, in which a date begins
   */
  Ddl(Fit fit, @Nullable TableFacts table, boolean greenplum, ZoneId zone, Typer typer) {
    this.fit = fit;
    this.greenplum = greenplum;
    this.zone = zone;
    entry = fit.entry();
    alter = "ALTER TABLE " + fit.table().sql();
    wanted = new WantedColumns(fit, table == null ? List.of() : table.columns());
    if (table == null) {
      if (entry.evolve().contains(Evolve.CREATE)) {
        create(typer);
      }
    } else if (table.alterable()) {
      table.columns().forEach(column -> types.put(column.name(), column.type()));
      if (entry.evolve().contains(Evolve.WIDEN)) {
        widen(table);
      }
      if (entry.evolve().contains(Evolve.ADD)) {
        add(typer);
      }
    }
  }

  private void create(Typer typer) {
    List<String> key = new ArrayList<>();
    for (String name : keyNames()) {
      Optional<Wanted> column = wanted.find(name).filter(found -> found.type() != null);
      if (column.isEmpty()) {
        obstacle =
            "key column " + name + " is missing or null, so the table cannot be made from it";
        return;
      }
      if (!key.contains(column.get().name())) {
        key.add(column.get().name());
      }
    }
    chooseNew(key, typer);
    if (types.isEmpty()) {
      obstacle = "it has no value from which to make the table's columns";
      return;
    }
    List<String> statements =
        CreateTable.statements(fit.table(), types, key, entry.createWith(), greenplum);
    alterations.add(new Alteration(Kind.CREATE, "", statements, made));
  }

  /** A table that is appended to has a row for each record, and so no key. */
  private List<String> keyNames() {
    if (entry.mode() != TableSpec.Mode.MERGE) {
      return List.of();
    }
    return entry.key().isEmpty() ? fit.shape().key() : entry.key();
  }

  private void add(Typer typer) {
    chooseNew(List.of(), typer);
    made.forEach(
        (name, field) -> {
          String add =
              "%s ADD COLUMN %s %s".formatted(alter, Sql.identifier(name), types.get(name));
          alterations.add(new Alteration(Kind.ADD, field, List.of(add), Map.of(name, field)));
        });
  }

  private void chooseNew(List<String> key, Typer typer) {
    // A field that has no type yet would never get its column in a table that cannot grow.
    boolean lastChance = !entry.evolve().contains(Evolve.ADD);
    int keyLeft = key.size();
    for (Wanted column : wanted.all()) {
      String type =
          column.type() == null && lastChance && isNamed(column) ? Widening.TEXT : column.type();
      keyLeft -= key.contains(column.name()) ? 1 : 0;
      if (column.existing() == null && type != null) {
        choose(column.name(), column.field(), type, keyLeft);
      }
    }
    entry
        .set()
        .forEach(
            (column, expression) ->
                wanted
                    .lacking(column)
                    .ifPresent(
                        name ->
                            typer
                                .apply(expression, types)
                                .ifPresent(type -> choose(name, column, type, 0))));
  }

  private boolean isNamed(Wanted column) {
    return !entry.columns().isEmpty() || entry.fields().containsValue(column.field());
  }

  private void choose(String name, String field, String type, int reserved) {
    if (types.size() + reserved >= MOST_COLUMNS) {
      full = true;
    } else if (types.putIfAbsent(name, type) == null) {
      made.put(name, field);
    }
  }

  private void widen(TableFacts table) {
    List<Attribute> unfed = new ArrayList<>(table.columns());
    for (Wanted column : wanted.all()) {
      Attribute have = column.existing();
      if (have == null || have.generated()) {
        continue;
      }
      unfed.remove(have);
      String wider =
          column.type() == null ? have.type() : Widening.join(have.type(), column.type());
      if (isDue(have, wider, fit.evidenceOf(column.field())) && !wider.equals(have.type())) {
        types.put(have.name(), wider);
        alterations.add(
            new Alteration(Kind.WIDEN, column.field(), retype(table, have, wider), Map.of()));
      }
      if (column.nullable() && !(have.filled() && entry.nulls() == TableSpec.Nulls.SKIP)) {
        dropNotNull(have, column.field());
      }
    }
    if (fit.shape().origin() != SourceShape.Origin.VALUES) {
      unfed.stream()
          .filter(column -> !column.filled() && wanted.readsField(column))
          .forEach(column -> dropNotNull(column, column.name()));
    }
  }

  /** Whoever made a column by hand may have chosen another kind of type than the source's. */
  private static boolean isDue(Attribute column, String wider, Fit.Evidence evidence) {
    boolean made = column.madeFor() != null;
    return switch (evidence) {
      case DESCRIPTION -> made || Widening.isLarger(column.type(), wider);
      case HINT -> false;
      case VALUE -> made && ValueTypes.isOfOneKind(column.type());
      case MISFIT -> true;
    };
  }

  private void dropNotNull(Attribute column, String field) {
    boolean key =
        column.primary()
            || keyNames().stream()
                .anyMatch(name -> Names.indexOf(List.of(column.name()), name) == 0);
    if (column.notNull() && !key) {
      String lift =
          "%s ALTER COLUMN %s DROP NOT NULL".formatted(alter, Sql.identifier(column.name()));
      alterations.add(new Alteration(Kind.DROP_NOT_NULL, field, List.of(lift), Map.of()));
    }
  }

  /** Greenplum wants the column's indexes out of the way, and its distribution if hashes change. */
  private List<String> retype(TableFacts table, Attribute column, String wider) {
    List<Dependent> indexes =
        table.indexes().stream().filter(index -> index.columns().contains(column.name())).toList();
    boolean moves =
        table.distribution().contains(column.name()) && !Widening.hashAlike(column.type(), wider);
    List<String> statements = new ArrayList<>(indexes.stream().map(Dependent::drop).toList());
    if (moves) {
      statements.add(alter + " SET WITH (reorganize=false) DISTRIBUTED RANDOMLY");
    }
    String name = Sql.identifier(column.name());
    statements.add(
        "%s ALTER COLUMN %s TYPE %s%s"
            .formatted(alter, name, wider, using(name, column.type(), wider)));
    if (moves) {
      String columns = CreateTable.list(table.distribution());
      statements.add(alter + " SET WITH (reorganize=true) DISTRIBUTED BY (" + columns + ")");
    }
    indexes.forEach(index -> statements.add(index.create()));
    return statements;
  }

  /** Where the database's own cast would change a value, or is not made unasked. */
  private String using(String column, String have, String wider) {
    if (have.equals("date") && wider.endsWith(" with time zone")) {
      return " USING " + column + "::timestamp AT TIME ZONE " + Sql.zone(zone);
    }
    if (Widening.isFloat(have) && wider.equals("numeric")) {
      return " USING " + column + "::text::numeric";
    }
    return wider.endsWith("[]") && !Widening.isLarger(have, wider)
        ? " USING " + column + "::" + wider
        : "";
  }
}
