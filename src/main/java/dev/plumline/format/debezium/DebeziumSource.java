package dev.plumline.format.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.format.Dialect;
import dev.plumline.format.cdc.LogPositions;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope;
import dev.plumline.message.JsonValue;
import dev.plumline.value.Bytes;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The {@code source} of a Debezium payload: where and when the change was made.
 *
 * @param connector such as {@code mysql}, or empty
 */
record DebeziumSource(
    JsonValue fields,
    String connector,
    @Nullable String database,
    @Nullable String schema,
    @Nullable String table,
    @Nullable JsonValue time) {
  /** The fields whose text is read once. Numbers are read from the nodes each time. */
  static final List<String> NAMES = List.of("connector", "db", "schema", "table");

  private static final byte[] FALSE = "false".getBytes(UTF_8);

  static DebeziumSource of(JsonValue fields) throws BadRecordException {
    return new DebeziumSource(
        fields,
        Objects.requireNonNullElse(fields.textOf("connector"), ""),
        fields.textOf("db"),
        fields.textOf("schema"),
        fields.textOf("table"),
        fields.field("ts_ms"));
  }

  static boolean isMysql(String connector) {
    return connector.equals("mysql") || connector.equals("mariadb");
  }

  Envelope envelope(Envelope.Edit edit) {
    return new Envelope(database, schema, table, time == null ? 0 : time.digits(), List.of(edit));
  }

  boolean inSnapshot() throws BadRecordException {
    JsonValue snapshot = fields.given("snapshot");
    return snapshot != null && !snapshot.hasText(FALSE);
  }

  /** A snapshot's rows may have null, or as Flink CDC's do, an empty file and 0. */
  boolean hasPosition() throws BadRecordException {
    String file = fields.textOf("file");
    return file != null
        ? !file.isEmpty() && fields.digitsOf("pos") > 0
        : fields.given("commit_lsn") != null
            || (fields.given("lsn") != null && fields.digitsOf("lsn") != 0);
  }

  /** As {@link Dialect#position}. */
  void position(Bytes out) throws BadRecordException {
    String file = fields.textOf("file");
    String commit = fields.textOf("commit_lsn");
    if (file != null) {
      LogPositions.binlog(file, "source.file", out);
      LogPositions.number(fields.given("pos"), "source.pos", out);
      out.appendSortable(Math.max(0, fields.digitsOf("row")));
    } else if (commit != null) {
      LogPositions.lsn(commit, "source.commit_lsn", out);
      // A snapshot's rows have only the first of the three.
      String change = Objects.requireNonNullElse(fields.textOf("change_lsn"), "0:0:0");
      LogPositions.lsn(change, "source.change_lsn", out);
      out.appendSortable(Math.max(0, fields.digitsOf("event_serial_no")));
    } else {
      LogPositions.number(fields.given("lsn"), "source.lsn, source.file or source.commit_lsn", out);
    }
  }
}
