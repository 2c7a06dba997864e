package dev.plumline.export;

import static java.util.stream.Collectors.joining;

import dev.plumline.config.ExportSpec;
import dev.plumline.db.Sql;
import dev.plumline.export.ExportLayout.FileColumn;
import dev.plumline.schema.Feed;
import dev.plumline.value.ColumnType;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** What {@code check} says about an export, with the SQL by which Greenplum reads a prefix back. */
final class Description {
  /** Rewrites a JSON array of any depth as an array's text, which Greenplum 6 cannot by itself. */
  private static final String ARRAY_FUNCTION =
      """
      CREATE OR REPLACE FUNCTION plumline_array(json) RETURNS text LANGUAGE sql IMMUTABLE AS $$
        SELECT CASE json_typeof($1) WHEN 'string' THEN $1 #>> '{}' WHEN 'array' THEN string_agg(
                 CASE WHEN token[1] LIKE '"%'
                      THEN '"' || regexp_replace(token[1]::json #>> '{}', '["\\\\]', '\\\\\\&', 'g') || '"'
                      ELSE translate(token[1], '[]', '{}') END, '' ORDER BY place) END
        FROM regexp_matches($1::text, '"(?:[^"\\\\]|\\\\.)*"|[^"]+', 'g') WITH ORDINALITY t (token, place)
      $$;""";

  private Description() {}

  static String of(ExportLayout layout) {
    ExportSpec spec = layout.spec();
    String directory = spec.prefix().isEmpty() ? "" : spec.prefix().replaceFirst("/?$", "/");
    List<String> lines = new ArrayList<>();
    lines.add(
        "export: " + layout.store().root() + directory + "part-*" + layout.kind().extension());
    lines.add("export columns: " + layout.columns());
    Feed feed = layout.feed();
    if (feed.target().merges()) {
      lines.add("export rows: " + spec.rows().name().toLowerCase(Locale.ROOT));
      if (!layout.fields().stream()
          .map(FileColumn::place)
          .toList()
          .containsAll(feed.target().key())) {
        lines.add(
            "warning: export.columns lacks part of the key, so a reader cannot tell which row a line replaces or deletes");
      }
    }
    if (Template.joinsValues(spec.prefix())) {
      lines.add(
          "note: values that read the same once joined share a prefix; a / between them keeps them apart");
    }
    String place = directory.isEmpty() ? "" : "PREFIX/";
    lines.add(
        place.isEmpty()
            ? "-- To read the files from Greenplum:"
            : "-- To read one prefix from Greenplum, put it in for PREFIX and keep the slash after it.");
    if (layout.parquet()) {
      lines.addAll(
          ParquetDescription.of(layout, place, name(layout, "_parquet"), name(layout, "_files")));
      return String.join("\n", lines);
    }
    ExportStore store = layout.store();
    if (store.local() && layout.gzip()) {
      lines.add("-- The coordinator must see the directory.");
      lines.add(unpackingTable(layout, store.root() + place));
    } else if (store.local()) {
      lines.add("-- HOST is a segment host that can see the directory.");
      lines.add(externalTable(layout, "file://HOST" + store.root() + place + "part-*"));
    } else {
      String keys = store.keyStart() + place;
      lines.add("-- With the s3 protocol, whose keys are in a file on each segment host:");
      String s3 = "s3://ENDPOINT/%s/%s config=/home/gpadmin/s3.conf";
      lines.add(externalTable(layout, s3.formatted(store.bucket(), keys)));
      lines.add("-- Or with oss_ext:");
      String oss = "oss://ENDPOINT prefix=%s id=ACCESS_KEY key=SECRET_KEY bucket=%s%s";
      String start = keys.isEmpty() ? "part-" : keys;
      String compression = layout.gzip() ? " compressiontype=gzip" : "";
      lines.add(externalTable(layout, oss.formatted(start, store.bucket(), compression)));
    }
    if (store.local()) {
      lines.add("-- Or through gpfdist on HOST. In PREFIX, write % as %25.");
      lines.add("--   gpfdist -p 8080 -m 1048576 -d " + shellWord(store.root()));
      lines.add(externalTable(layout, "gpfdist://HOST:8080/" + place + "part-*"));
    }
    if (!layout.csv()) {
      String view = view(layout);
      lines.add(view.contains("plumline_array(") ? ARRAY_FUNCTION + "\n" + view : view);
    }
    return String.join("\n", lines);
  }

  /** On one line, since it stands in a comment. */
  private static String shellWord(String text) {
    return "'"
        + text.replace("'", "'\\''").replace("\n", "'$'\\n''").replace("\r", "'$'\\r''")
        + "'";
  }

  private static String externalTable(ExportLayout layout, String location) {
    return "CREATE EXTERNAL TABLE %s\n  LOCATION (%s)\n  %s"
        .formatted(definition(layout), Sql.literal(location), format(layout, layout.header()));
  }

  /** Greenplum 6 fails, or loses a segment process, on several gzip files through file://. */
  private static String unpackingTable(ExportLayout layout, String directory) {
    String command =
        "for f in \"%s\"part-*; do test -r \"$f\" && gzip -dc \"$f\"%s || exit 1; done"
            .formatted(
                directory.replaceAll("[\"$`\\\\]", "\\\\$0"),
                layout.header() ? " | tail -n +2" : "");
    return "CREATE EXTERNAL WEB TABLE %s\n  EXECUTE %s ON MASTER\n  %s"
        .formatted(definition(layout), Sql.literal(command), format(layout, false));
  }

  private static String definition(ExportLayout layout) {
    return layout.csv()
        ? name(layout, "_files") + " (" + layout.columns() + ")"
        : name(layout, "_lines") + " (line json)";
  }

  /**
   * A JSON line is read as the one field of a CSV whose delimiter and quote JSON cannot hold. The
   * text format would take its backslashes for escapes.
   */
  private static String format(ExportLayout layout, boolean header) {
    String options = layout.csv() ? "" : " (DELIMITER E'\\x02' QUOTE E'\\x01')";
    return "FORMAT 'CSV'" + (header ? " (HEADER)" : options) + " ENCODING 'UTF8';";
  }

  private static String view(ExportLayout layout) {
    String values =
        layout.fields().stream()
            .map(field -> value(layout, field) + " AS " + Sql.identifier(field.name()))
            .collect(joining(",\n    "));
    return "CREATE VIEW %s AS SELECT\n    %s\n  FROM %s;"
        .formatted(name(layout, "_files"), values, name(layout, "_lines"));
  }

  private static String value(ExportLayout layout, FileColumn field) {
    String name = Sql.literal(field.name());
    ColumnType type =
        field.place() < 0 ? null : layout.feed().target().columns().get(field.place()).type();
    if (type != null && type.element() != null) {
      return "plumline_array(line->%s)::%s".formatted(name, field.type());
    }
    return type != null && type.builtIn() && type.name().startsWith("json")
        ? "nullif((line->%s)::text, 'null')::%s".formatted(name, field.type())
        : "(line->>%s)::%s".formatted(name, field.type());
  }

  private static String name(ExportLayout layout, String ending) {
    return Sql.identifier(layout.feed().target().table().name() + ending);
  }
}
