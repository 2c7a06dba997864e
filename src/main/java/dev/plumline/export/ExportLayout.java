package dev.plumline.export;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.plumline.config.ExportSpec;
import dev.plumline.config.SetupException;
import dev.plumline.config.TableSpec;
import dev.plumline.db.Sql;
import dev.plumline.schema.Column;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Identifiers;
import dev.plumline.schema.Names;
import dev.plumline.schema.Plan;
import dev.plumline.schema.SourceTable;
import dev.plumline.value.Bytes;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** One table's export settings joined to its columns: where files go, and what a line holds. */
record ExportLayout(
    Feed feed, ExportSpec spec, ExportStore store, Prefix prefix, List<FileColumn> fields) {

  private static final int LONGEST_NAME = 200;

  /**
   * A column of the files.
   *
   * @param place where a row has its value, or one of the negative constants
   */
  record FileColumn(String name, String type, int place) {
    static final int PREFIX = -1;
    static final int OP = -2;
    static final int SEQUENCE = -3;
  }

  /** Refuses settings that do not fit the table with a {@link SetupException}. */
  static ExportLayout of(Plan plan, Feed feed) {
    ExportSpec spec = requireNonNull(feed.spec().export());
    ExportStore store = store(plan, feed);
    Prefix prefix = new Template(feed, spec.prefix()).parse(plan.job().source().timeZone(), store);
    ExportLayout layout = new ExportLayout(feed, spec, store, prefix, new ArrayList<>());
    if (spec.prefixColumn() != null) {
      layout.add(new FileColumn(spec.prefixColumn(), "text", FileColumn.PREFIX));
    }
    IntStream places =
        spec.columns().isEmpty()
            ? IntStream.range(0, feed.target().tableColumns().size())
            : spec.columns().stream()
                .filter(name -> !mayLack(feed, name))
                .mapToInt(name -> place(feed, name, "export.columns"));
    for (int place : places.toArray()) {
      Column column = feed.target().columns().get(place);
      layout.add(new FileColumn(column.name(), column.type().declared(), place));
    }
    if (feed.target().removes()) {
      layout.add(new FileColumn("_op", "text", FileColumn.OP));
    }
    if (feed.target().merges()) {
      layout.add(new FileColumn("_seq", "bigint", FileColumn.SEQUENCE));
    }
    return layout;
  }

  /** The path, with the names of the feed's source table if it has one yet. */
  private static String path(Plan plan, Feed feed, ExportSpec spec) {
    SourceTable source = feed.source();
    return source == null
        ? spec.path()
        : TableSpec.PLACEHOLDER
            .matcher(spec.path())
            .replaceAll(
                found ->
                    directory(
                        source.valueOf(found.group(1), plan.job().source().input().readsFiles())));
  }

  /**
   * A name is encoded as a prefix's value is. One that no directory could have is cut, and marked.
   */
  private static String directory(String name) {
    byte[] text = name.getBytes(UTF_8);
    Bytes encoded = new Bytes();
    Prefix.encode(text, 0, text.length, encoded);
    return encoded.length() <= LONGEST_NAME
        ? encoded.toString()
        : directory(Identifiers.of(name).get(0));
  }

  /** The directory of the path that is the same for every source table. */
  static String fixedPart(ExportSpec spec) {
    String head = TableSpec.PLACEHOLDER.split(spec.path(), 2)[0];
    return spec.template() ? head.substring(0, head.lastIndexOf('/') + 1) : head;
  }

  /** Whether a setting's column may be missing: it was dropped in the run, or is yet to come. */
  static boolean mayLack(Feed feed, String name) {
    return (feed.revision() > 0
            || feed.source() != null
            || feed.spec().evolve().contains(TableSpec.Evolve.ADD))
        && Names.find(feed.target().table().columns(), name) < 0;
  }

  /** Where a feed's files go, whether or not its other settings fit its table. */
  static ExportStore store(Plan plan, Feed feed) {
    return ExportStore.at(path(plan, feed, requireNonNull(feed.spec().export())));
  }

  /** The place of a column that a setting names. */
  static int place(Feed feed, String name, String setting) {
    int place = feed.target().place(name);
    if (place >= 0) {
      return place;
    }
    List<Column> all = feed.target().table().columns();
    int unwritten = Names.find(all, name);
    String why;
    if (unwritten < 0) {
      why = "which is not a column";
    } else if (feed.target().computed().containsKey(all.get(unwritten).name())
        || all.get(unwritten).generated()) {
      why = "which the database computes, so that the job never sees its value";
    } else {
      why = "which the table's columns setting leaves out";
    }
    String written = feed.target().tableColumns().stream().map(Column::name).collect(joining(", "));
    throw new SetupException(
        "%s of %s names \"%s\", %s; choose from %s"
            .formatted(setting, feed.id(), name, why, written));
  }

  private void add(FileColumn field) {
    if (fields.stream().anyMatch(other -> other.name().equals(field.name()))) {
      throw new SetupException(
          "The export of %s would have two columns called \"%s\"; change export.columns or export.prefix-column"
              .formatted(id(), field.name()));
    }
    fields.add(field);
  }

  String id() {
    return feed.id();
  }

  boolean csv() {
    return spec.format() == ExportSpec.Format.CSV;
  }

  boolean header() {
    return csv() && spec.header();
  }

  boolean gzip() {
    return !parquet() && spec.compression() == ExportSpec.Compression.GZIP;
  }

  boolean parquet() {
    return spec.format() == ExportSpec.Format.PARQUET;
  }

  ParquetType parquetType(FileColumn field) {
    return switch (field.place()) {
      case FileColumn.PREFIX, FileColumn.OP -> ParquetType.TEXT;
      case FileColumn.SEQUENCE -> new ParquetType(ParquetType.Kind.BIGINT, false, 0, 0);
      default -> ParquetType.of(feed.target().columns().get(field.place()).type());
    };
  }

  /** The columns as in a table definition. */
  String columns() {
    return fields.stream()
        .map(field -> Sql.identifier(field.name()) + " " + field.type())
        .collect(joining(", "));
  }

  FileKind kind() {
    String format = spec.format().name().toLowerCase(Locale.ROOT);
    return new FileKind(
        id(), store.root(), format, gzip(), columns(), parquet() ? parquetLayout() : null);
  }

  private ParquetLayout parquetLayout() {
    return new ParquetLayout(
        fields.stream()
            .map(field -> new ParquetLayout.Field(field.name(), parquetType(field)))
            .toList(),
        spec.compression(),
        spec.maxFileSize());
  }
}
