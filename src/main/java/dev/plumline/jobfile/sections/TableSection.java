package dev.plumline.jobfile.sections;

import static dev.plumline.jobfile.syntax.SettingTypes.atLeast;
import static dev.plumline.jobfile.syntax.SettingTypes.choice;
import static dev.plumline.jobfile.syntax.SettingTypes.duration;
import static dev.plumline.jobfile.syntax.SettingTypes.mapOf;

import dev.plumline.config.ExportSpec;
import dev.plumline.config.SourceSpec;
import dev.plumline.config.TableSpec;
import dev.plumline.config.TableSpec.Evolve;
import dev.plumline.config.TableSpec.Mode;
import dev.plumline.config.TableSpec.Nulls;
import dev.plumline.config.TableSpec.OnDelete;
import dev.plumline.config.TableSpec.StoredRows;
import dev.plumline.decode.Formats;
import dev.plumline.format.SourceFormat;
import dev.plumline.format.SourceFormat.Trait;
import dev.plumline.jobfile.syntax.ConfigNode;
import dev.plumline.jobfile.syntax.Locations;
import dev.plumline.jobfile.syntax.Option;
import dev.plumline.jobfile.syntax.Section;
import dev.plumline.jobfile.syntax.SettingTypes;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads an entry of {@code tables}. What needs the catalog is checked when the job is planned. */
public final class TableSection {
  public static final Option<String> TABLE_NAME = Option.of("tables.name", SettingTypes::word);
  private static final Option<String> FROM = Option.of("tables.from", SettingTypes::regex);
  public static final Option<TableSpec.Mode> MODE =
      Option.of("tables.mode", choice(TableSpec.Mode.class), "merge");
  public static final Option<List<String>> KEY = Option.words("tables.key");
  private static final Option<List<String>> ORDER_BY = Option.words("tables.order-by");
  public static final Option<TableSpec.Nulls> NULLS =
      Option.of("tables.nulls", choice(TableSpec.Nulls.class));
  private static final Option<Map<String, String>> DELETE_WHEN =
      Option.of("tables.delete-when", mapOf(ConfigNode::text));
  private static final Option<StoredRows> STORED_ROWS =
      Option.of("tables.stored-rows", choice(StoredRows.class), "overwrite");
  private static final Option<OnDelete> ON_DELETE =
      Option.of("tables.on-delete", choice(OnDelete.class), "remove");
  private static final Option<String> MARK_COLUMN =
      Option.of("tables.mark-column", SettingTypes::word, "deleted_at");
  public static final Option<List<String>> COLUMNS = Option.words("tables.columns");
  private static final Option<Map<String, String>> FIELDS =
      Option.of("tables.fields", mapOf(SettingTypes::word));
  public static final Option<Map<String, String>> SET =
      Option.of("tables.set", mapOf(SettingTypes::word));
  public static final Option<Map<String, String>> DATE_FORMATS =
      Option.of("tables.date-formats", mapOf(SettingTypes::datePattern));
  private static final Option<TableSpec.UnknownFields> UNKNOWN_FIELDS =
      Option.of("tables.unknown-fields", choice(TableSpec.UnknownFields.class), "warn");
  private static final Option<Boolean> MAINTAIN =
      Option.of("tables.maintain", SettingTypes::bool, "true");
  private static final Option<Set<Evolve>> EVOLVE =
      Option.of("tables.evolve", TableSection::evolve, "false");
  private static final Option<String> CREATE_WITH =
      Option.of("tables.create-with", SettingTypes::word);
  private static final Option<String> EXPORT_PATH =
      Option.of("tables.export.path", Locations::resolve);
  private static final Option<String> PREFIX =
      Option.of("tables.export.prefix", ConfigNode::text, "");
  private static final Option<String> PREFIX_COLUMN =
      Option.of("tables.export.prefix-column", SettingTypes::word);
  private static final Option<List<String>> EXPORT_COLUMNS = Option.words("tables.export.columns");
  private static final Option<ExportSpec.Rows> ROWS =
      Option.of("tables.export.rows", choice(ExportSpec.Rows.class), "merged");
  private static final Option<ExportSpec.Format> EXPORT_FORMAT =
      Option.of("tables.export.format", choice(ExportSpec.Format.class), "json");
  private static final Option<Boolean> EXPORT_HEADER =
      Option.of("tables.export.header", SettingTypes::bool, "true");
  private static final Option<ExportSpec.Compression> COMPRESSION =
      Option.of("tables.export.compression", choice(ExportSpec.Compression.class));
  private static final Option<Integer> SPREAD = Option.of("tables.export.spread", atLeast(1), "1");
  private static final Option<Long> MAX_FILE_SIZE =
      Option.of("tables.export.max-file-size", SettingTypes::size, "1gb");
  private static final Option<Duration> ROLL =
      Option.of("tables.export.roll", node -> duration(node, 0), "1m");

  private static final List<String> METADATA =
      List.of(
          "$database",
          "$schema",
          "$table",
          "$topic",
          "$op",
          "$source-time",
          TableSpec.POSITION,
          "$origin");

  private TableSection() {}

  static TableSpec read(Section table, SourceSpec source) {
    Mode mode = table.get(MODE);
    if (mode != Mode.MERGE) {
      table.refuse("applies only to mode: merge", KEY, ORDER_BY, STORED_ROWS, ON_DELETE);
    }
    if (mode == Mode.EXPORT) {
      table.refuse("does not apply to mode: export, which writes no table", SET, MAINTAIN);
      if (table.find("export").isEmpty()) {
        throw table.error(MODE, "export needs an export section; add export: {path: DIRECTORY}");
      }
    }
    if (!table.get(EVOLVE).contains(Evolve.CREATE)) {
      table.refuse("applies only to tables that the job makes; add evolve: true", CREATE_WITH);
    }
    SourceFormat format = Formats.of(source);
    if (format.has(Trait.CDC)) {
      table.refuse(
          "does not apply to CDC formats, whose records say themselves that they are deletes",
          DELETE_WHEN);
    }
    checkOrder(table, format);
    checkStoredRows(table, source);
    boolean marks = table.get(ON_DELETE) == OnDelete.MARK;
    if (!marks) {
      table.refuse("applies only to on-delete: mark", MARK_COLUMN);
    }
    table.map(FIELDS).forEach((column, field) -> checkField(table, column, field));
    int picked = source.csv().pick().size();
    int columns = table.list(COLUMNS).size();
    if (picked > 0 && columns > 0 && picked != columns) {
      String problem = "names %s columns, but source.csv.pick takes %s fields; make them agree";
      throw table.error(COLUMNS, problem.formatted(columns, picked));
    }
    return new TableSpec(
        table.get(TABLE_NAME),
        table.orNull(FROM),
        mode,
        table.list(KEY),
        table.list(ORDER_BY),
        table.find(NULLS).orElse(format.has(Trait.CDC) ? Nulls.OVERWRITE : Nulls.SKIP),
        table.map(DELETE_WHEN),
        table.get(STORED_ROWS),
        table.get(ON_DELETE),
        marks ? table.get(MARK_COLUMN) : null,
        table.list(COLUMNS),
        table.map(FIELDS),
        table.map(SET),
        table.map(DATE_FORMATS),
        table.get(UNKNOWN_FIELDS),
        table.get(MAINTAIN),
        table.get(EVOLVE),
        table.orNull(CREATE_WITH),
        table.find("export").isPresent() ? export(table.section("tables.export"), mode) : null,
        TableSpec.Share.ALONE);
  }

  private static Set<Evolve> evolve(ConfigNode node) {
    if (node instanceof ConfigNode.Scalar && node.text().matches("(?i)true|yes|on|false|no|off")) {
      return SettingTypes.bool(node) ? Set.of(Evolve.values()) : Set.of();
    }
    return Set.copyOf(SettingTypes.listOf(choice(Evolve.class)).apply(node));
  }

  private static void checkOrder(Section table, SourceFormat format) {
    List<String> order = table.list(ORDER_BY);
    if (!format.has(Trait.CDC) && order.contains(TableSpec.LOG_POSITION)) {
      throw table.error(
          ORDER_BY, "log-position applies only to CDC formats; name fields of the record");
    }
    boolean orderedCdc = format.has(Trait.CDC) && !order.isEmpty();
    if (orderedCdc && !format.has(Trait.LOG_POSITION)) {
      throw table.error(
          ORDER_BY,
          format.name()
              + " messages carry no log-position, and a delete may carry no fields; remove it to use source order");
    }
    if (orderedCdc && !order.equals(List.of(TableSpec.LOG_POSITION))) {
      throw table.error(
          ORDER_BY,
          "a CDC delete may carry no fields to order by; write log-position, or remove it to use source order");
    }
  }

  private static void checkStoredRows(Section table, SourceSpec source) {
    StoredRows rule = table.get(STORED_ROWS);
    if (rule == StoredRows.KEEP && !source.input().bounded()) {
      throw table.error(
          STORED_ROWS,
          "keep is for a bounded run, since a continuous job could never update its own rows; use compare or overwrite");
    }
    List<String> order = table.list(ORDER_BY);
    if (rule == StoredRows.COMPARE && order.isEmpty()) {
      throw table.error(
          STORED_ROWS, "compare needs order-by, whose columns are a stored row's version; add it");
    }
    if (rule == StoredRows.COMPARE
        && order.contains(TableSpec.LOG_POSITION)
        && !table.map(FIELDS).containsValue(TableSpec.POSITION)) {
      throw table.error(
          STORED_ROWS,
          "compare needs a text column that holds each row's log-position; add one, and fields: {COLUMN: $position}");
    }
  }

  private static void checkField(Section table, String column, String field) {
    if (field.startsWith("$") && !METADATA.contains(field)) {
      String problem = "%s is not one of %s; for a field of that name, write /%s";
      throw table.error(FIELDS, problem.formatted(field, String.join(", ", METADATA), field));
    }
    if (table.map(SET).containsKey(column)) {
      throw table.error(SET, "the column " + column + " is also in fields; keep one of the two");
    }
  }

  private static ExportSpec.Compression compression(Section export) {
    ExportSpec.Compression given = export.orNull(COMPRESSION);
    if (export.get(EXPORT_FORMAT) == ExportSpec.Format.PARQUET) {
      return given == null ? ExportSpec.Compression.ZSTD : given;
    }
    if (given == ExportSpec.Compression.ZSTD || given == ExportSpec.Compression.SNAPPY) {
      throw export.error(
          COMPRESSION, "zstd and snappy are only for format: parquet; use gzip or none");
    }
    return given == null ? ExportSpec.Compression.NONE : given;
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
        export.orNull(PREFIX_COLUMN),
        export.list(EXPORT_COLUMNS),
        export.get(ROWS),
        export.get(EXPORT_FORMAT),
        export.get(EXPORT_HEADER),
        compression(export),
        export.get(SPREAD),
        export.get(MAX_FILE_SIZE),
        export.get(ROLL));
  }
}
