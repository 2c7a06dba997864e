package dev.plumline.export;

import dev.plumline.db.Sql;
import dev.plumline.export.ExportLayout.FileColumn;
import java.util.ArrayList;
import java.util.List;

/**
 * The SQL that reads a Parquet export back. Greenplum reads Parquet through PXF, which gives times
 * as their counts and JSON as text, so a view has the columns' own types. It cannot read a uuid.
 */
final class ParquetDescription {
  private static final String MICROS =
      "%s / 1000000 * interval '1 second' + %1$s %% 1000000 * interval '1 microsecond'";

  private ParquetDescription() {}

  /** {@code place} is the directory below the export's root. */
  static List<String> of(ExportLayout layout, String place, String table, String view) {
    List<String> stored = new ArrayList<>();
    List<String> typed = new ArrayList<>();
    List<String> unread = new ArrayList<>();
    for (FileColumn field : layout.fields()) {
      ParquetType type = layout.parquetType(field);
      String name = Sql.identifier(field.name());
      String value = value(name, type);
      if (value.isEmpty()) {
        unread.add(name.replaceAll("\\R", " "));
      } else {
        stored.add(name + " " + pxfType(type) + (type.list() ? "[]" : ""));
        typed.add("%s::%s AS %s".formatted(value, field.type(), name));
      }
    }
    ExportStore store = layout.store();
    String location =
        store.local()
            ? "pxf:/" + store.root() + place + "?PROFILE=file:parquet&SERVER=NAME"
            : "pxf://%s/%s%s?PROFILE=s3:parquet&SERVER=NAME"
                .formatted(store.bucket(), store.keyStart(), place);
    List<String> lines = new ArrayList<>();
    lines.add(
        "-- Parquet needs PXF. NAME is one of its servers, "
            + (store.local() ? "with / as pxf.fs.basePath." : "which has the store's keys."));
    if (!unread.isEmpty()) {
      lines.add("-- Left out, since PXF cannot read their types: " + String.join(", ", unread));
    }
    if (!stored.isEmpty()) {
      lines.add(
          "CREATE EXTERNAL TABLE %s (%s)\n  LOCATION (%s)\n  FORMAT 'CUSTOM' (FORMATTER='pxfwritable_import');"
              .formatted(table, String.join(", ", stored), Sql.literal(location)));
      lines.add(
          "CREATE VIEW %s AS SELECT\n    %s\n  FROM %s;"
              .formatted(view, String.join(",\n    ", typed), table));
    }
    return lines;
  }

  /** What the view casts, or nothing. */
  private static String value(String name, ParquetType type) {
    String since = MICROS.formatted(name);
    String stamp =
        "(CASE %s WHEN %s THEN 'infinity' WHEN -%2$s THEN '-infinity' ELSE timestamp 'epoch' + %s END%s)";
    String value =
        switch (type.kind()) {
          case UUID -> "";
          case TIME -> "(time '00:00' + %s)".formatted(since);
          case TIMESTAMP -> stamp.formatted(name, Long.MAX_VALUE, since, "");
          case INSTANT -> stamp.formatted(name, Long.MAX_VALUE, since, " AT TIME ZONE 'UTC'");
          default -> name;
        };
    return type.list() && !value.equals(name) ? "" : value;
  }

  private static String pxfType(ParquetType type) {
    return switch (type.kind()) {
      case BOOLEAN -> "boolean";
      case SMALLINT -> "smallint";
      case INTEGER -> "integer";
      case BIGINT, TIME, TIMESTAMP, INSTANT -> "bigint";
      case REAL -> "real";
      case DOUBLE -> "double precision";
      case DECIMAL -> "numeric";
      case DATE -> "date";
      case BINARY, UUID -> "bytea";
      case JSON, TEXT -> "text";
    };
  }
}
