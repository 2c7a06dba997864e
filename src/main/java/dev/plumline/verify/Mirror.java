package dev.plumline.verify;

import static java.util.stream.Collectors.joining;

import dev.plumline.config.TableSpec.OnDelete;
import dev.plumline.decode.RowDecoder;
import dev.plumline.evolve.NarrowColumns;
import dev.plumline.schema.Column;
import dev.plumline.schema.Plan;
import dev.plumline.schema.Target;
import dev.plumline.upstream.UpstreamTable;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A table of the target, and the tables of upstream that it should equal.
 *
 * @param number tells its temporary tables from those of the others
 * @param target with the columns of all its entries, and no rule of any
 * @param parts one for each of its entries
 * @param lacksColumns whether the table lacks a column that it should have
 * @param notes what is not compared, a sentence each
 */
record Mirror(
    int number,
    Plan plan,
    Target target,
    List<Part> parts,
    boolean lacksColumns,
    List<String> notes) {

  /** A table of upstream, and how its rows become an entry's. */
  record Source(UpstreamTable table, RowDecoder decoder, NarrowColumns narrow) {
    String name() {
      return table.name().name();
    }
  }

  /**
   * What one entry gives the table.
   *
   * @param entry the table as the job writes it for this entry
   * @param given the columns that any of its sources fills, the key's among them
   * @param compared those that hold upstream's own values, and are not of the key
   */
  record Part(Target entry, List<Source> sources, List<Column> given, List<Column> compared) {
    OnDelete onDelete() {
      return entry.rules().onDelete();
    }

    /** The column that says that a row is deleted, if there is one. */
    Stream<Column> mark() {
      return Stream.ofNullable(entry.rules().mark());
    }
  }

  String id() {
    return target.id();
  }

  boolean keyless() {
    return target.key().isEmpty();
  }

  Stream<Source> sources() {
    return parts.stream().flatMap(part -> part.sources().stream());
  }

  /** Whether a value of upstream could have the job widen a column. */
  boolean mayWiden() {
    return sources().anyMatch(source -> !source.narrow().fields().isEmpty());
  }

  List<Column> compared() {
    return parts.stream().flatMap(part -> part.compared().stream()).toList();
  }

  List<Column> marks() {
    return parts.stream().flatMap(Part::mark).toList();
  }

  /** The columns that tell one row from another. */
  List<Column> identity() {
    return keyless() ? compared() : target.keyColumns();
  }

  List<String> sourceNames() {
    return sources().map(Source::name).distinct().toList();
  }

  /** The name of one of its temporary tables, which go with the connection. */
  String temporary(String role) {
    return "pg_temp.plumline_" + role + "_" + number;
  }

  /** The table that holds upstream's rows for an entry. */
  String copy(Part part) {
    return temporary("copy" + parts.indexOf(part));
  }

  /** What a column is called in the temporary tables, as it is in staging. */
  String cell(Column column) {
    return "c" + target.columns().indexOf(column);
  }

  String cells(List<Column> columns) {
    return list(columns, this::cell);
  }

  static String list(List<Column> columns, Function<Column, String> item) {
    return columns.stream().map(item).collect(joining(", "));
  }
}
