package dev.plumline.jobfile.sections;

import static dev.plumline.jobfile.sections.Options.COLUMNS;
import static dev.plumline.jobfile.sections.Options.COMPRESSION;
import static dev.plumline.jobfile.sections.Options.DATE_FORMATS;
import static dev.plumline.jobfile.sections.Options.DELETE_WHEN;
import static dev.plumline.jobfile.sections.Options.EXPORT_COLUMNS;
import static dev.plumline.jobfile.sections.Options.EXPORT_FORMAT;
import static dev.plumline.jobfile.sections.Options.EXPORT_HEADER;
import static dev.plumline.jobfile.sections.Options.EXPORT_PATH;
import static dev.plumline.jobfile.sections.Options.FIELDS;
import static dev.plumline.jobfile.sections.Options.FROM;
import static dev.plumline.jobfile.sections.Options.KEY;
import static dev.plumline.jobfile.sections.Options.MAINTAIN;
import static dev.plumline.jobfile.sections.Options.MAX_FILE_SIZE;
import static dev.plumline.jobfile.sections.Options.MODE;
import static dev.plumline.jobfile.sections.Options.NULLS;
import static dev.plumline.jobfile.sections.Options.ORDER_BY;
import static dev.plumline.jobfile.sections.Options.PREFIX;
import static dev.plumline.jobfile.sections.Options.PREFIX_COLUMN;
import static dev.plumline.jobfile.sections.Options.ROLL;
import static dev.plumline.jobfile.sections.Options.ROWS;
import static dev.plumline.jobfile.sections.Options.SET;
import static dev.plumline.jobfile.sections.Options.SPREAD;
import static dev.plumline.jobfile.sections.Options.TABLE_NAME;
import static dev.plumline.jobfile.sections.Options.UNKNOWN_FIELDS;

import dev.plumline.config.ExportSpec;
import dev.plumline.config.SourceSpec;
import dev.plumline.config.TableSpec;
import dev.plumline.config.TableSpec.Mode;
import dev.plumline.config.TableSpec.Nulls;
import dev.plumline.jobfile.syntax.Section;
import java.util.List;

/** Reads an entry of {@code tables}. What needs the catalog is checked when the job is planned. */
final class TableSection {
  private static final List<String> METADATA =
      List.of("$database", "$table", "$topic", "$op", "$source-time", "$origin");

  private TableSection() {}

  static TableSpec read(Section table, SourceSpec source) {
    Mode mode = table.get(MODE);
    if (mode != Mode.MERGE) {
      table.refuse("applies only to mode: merge", KEY, ORDER_BY);
    }
    if (mode == Mode.EXPORT) {
      table.refuse("does not apply to mode: export, which writes no table", SET, MAINTAIN);
      if (table.find("export").isEmpty()) {
        throw table.error(MODE, "export needs an export section; add export: {path: DIRECTORY}");
      }
    }
    if (source.format().cdc()) {
      table.refuse(
          "applies only to json and csv, since a CDC record says itself that it is a delete",
          DELETE_WHEN);
    }
    checkOrder(table, source.format());
    checkFields(table);
    int picked = source.csv().pick().size();
    int columns = table.list(COLUMNS).size();
    if (picked > 0 && columns > 0 && picked != columns) {
      throw table.error(
          COLUMNS,
          "names "
              + columns
              + " columns, but source.csv.pick takes "
              + picked
              + " fields; make them agree");
    }
    return new TableSpec(
        table.get(TABLE_NAME),
        table.find(FROM).orElse(null),
        mode,
        table.list(KEY),
        table.list(ORDER_BY),
        table.find(NULLS).orElse(source.format().cdc() ? Nulls.OVERWRITE : Nulls.SKIP),
        table.map(DELETE_WHEN),
        table.list(COLUMNS),
        table.map(FIELDS),
        table.map(SET),
        table.map(DATE_FORMATS),
        table.get(UNKNOWN_FIELDS),
        table.get(MAINTAIN),
        table.find("export").isPresent() ? export(table.section("tables.export"), mode) : null);
  }

  private static void checkOrder(Section table, SourceSpec.Format format) {
    List<String> order = table.list(ORDER_BY);
    if (!format.cdc() && order.contains(TableSpec.LOG_POSITION)) {
      throw table.error(
          ORDER_BY, "log-position applies only to CDC formats; name fields of the record");
    }
    if (format == SourceSpec.Format.CANAL_JSON && !order.isEmpty()) {
      throw table.error(
          ORDER_BY,
          "canal-json messages carry no log-position, and a delete may carry no fields; remove it to use source order");
    }
    if (format.cdc() && !order.isEmpty() && !order.equals(List.of(TableSpec.LOG_POSITION))) {
      throw table.error(
          ORDER_BY,
          "a CDC delete may carry no fields to order by; write log-position, or remove it to use source order");
    }
  }

  private static void checkFields(Section table) {
    table
        .map(FIELDS)
        .forEach(
            (column, field) -> {
              if (field.startsWith("$") && !METADATA.contains(field)) {
                throw table.error(
                    FIELDS,
                    field
                        + " is not one of "
                        + String.join(", ", METADATA)
                        + "; for a field of that name, write /"
                        + field);
              }
              if (table.map(SET).containsKey(column)) {
                throw table.error(
                    SET, "the column " + column + " is also in fields; keep one of the two");
              }
            });
  }

  private static ExportSpec export(Section export, Mode mode) {
    if (mode != Mode.MERGE && export.get(ROWS) == ExportSpec.Rows.MERGED) {
      export.refuse("only mode: merge merges rows, and this one exports every record", ROWS);
    }
    if (export.get(EXPORT_FORMAT) != ExportSpec.Format.CSV) {
      export.refuse("applies only to format: csv", EXPORT_HEADER);
    }
    return new ExportSpec(
        export.get(EXPORT_PATH),
        export.get(PREFIX),
        export.find(PREFIX_COLUMN).orElse(null),
        export.list(EXPORT_COLUMNS),
        export.get(ROWS),
        export.get(EXPORT_FORMAT),
        export.get(EXPORT_HEADER),
        export.get(COMPRESSION),
        export.get(SPREAD),
        export.get(MAX_FILE_SIZE),
        export.get(ROLL));
  }
}
