package dev.plumline.stage;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.change.Event;
import dev.plumline.db.Server;
import dev.plumline.db.Session;
import dev.plumline.db.Sql;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.schema.Target;
import java.sql.SQLException;
import java.util.Map;
import java.util.StringJoiner;

/**
 * The two ways into the rejects table: through staging for what the readers rejected, and directly
 * for what the database refused. A reject has its statement's time, which places it between two
 * commits; its transaction may have begun before the earlier one ended.
 */
public final class RejectRows {
  private static final String COLUMNS =
      "(job, table_name, origin, reason, record, raw, rejected_at)";

  private RejectRows() {}

  static void stage(Event.Reject reject, long lastCheckpoint, Server server, CopyText out) {
    out.beginRow();
    out.add(lastCheckpoint);
    out.add(reject.table());
    out.add(server.storable(reject.origin()));
    out.add(server.storable(reject.reason()));
    String record = server.storable(reject.record());
    out.add(record);
    byte[] raw =
        reject.raw() == null && !record.equals(reject.record())
            ? reject.record().getBytes(UTF_8)
            : reject.raw();
    out.addBytea(raw);
    Event.Note note = reject.note();
    out.add(note == null ? null : Long.toString(note.id()));
    out.add(note == null ? 0 : note.file());
    out.add(note == null ? 0 : note.line());
    out.addBytea(note == null ? null : note.context());
    out.endRow();
  }

  /**
   * Rejects rows that the database has refused, each for its {@code _reason}. They never leave it.
   *
   * @param numbered the same rows, each with the time of its reject as {@code _at}
   */
  public static void refuse(
      Session session, WorkSchema work, Target target, StagedRows rows, String numbered)
      throws SQLException {
    String lead =
        target.removes()
            ? "CASE WHEN _live THEN '' ELSE 'the row cannot be deleted: ' END || "
            : "";
    String record = rows.layout() instanceof StagedRows.Staging ? record(target, rows) : "_record";
    String list =
        "%s, _source || _line, %s_reason, %s, NULL, _at"
            .formatted(Sql.literal(target.id()), lead, record);
    insertAt(session, work, list, numbered + " g");
  }

  /** Rejects the rows of a table that is gone, and gives their number. Its deletes are moot. */
  public static long strand(
      Session session,
      WorkSchema work,
      String table,
      StagedRows rows,
      boolean merged,
      String reason)
      throws SQLException {
    String list =
        "%s, _source || _line, %s, %s, NULL"
            .formatted(Sql.literal(table), Sql.literal(reason), record(rows, Map.of()));
    return insert(session, work, list, rows.select("*", merged ? " AND _live" : "") + " g");
  }

  /** A staged row, {@code g}, as plain JSON. */
  public static String record(Target target, StagedRows rows) {
    return record(rows, target.removes() ? target.deleteFields() : Map.of());
  }

  private static String record(StagedRows rows, Map<String, String> deleteFields) {
    StringJoiner fields =
        new StringJoiner(",\n", "'{' || array_to_string(ARRAY[", "]::text[], ',') || '}'");
    for (int place = 0; place < rows.columns().size(); place++) {
      fields.add(
          "to_json(%s::text)::text || ':' || CASE WHEN get_bit(g._nulls, %d) = 1 THEN 'null' ELSE to_json(g.c%2$d)::text END"
              .formatted(Sql.literal(rows.columns().get(place).name()), place));
    }
    for (var field : deleteFields.entrySet()) {
      fields.add(
          "CASE WHEN NOT g._live THEN to_json(%s::text)::text || ':' || to_json(%s::text)::text END"
              .formatted(Sql.literal(field.getKey()), Sql.literal(field.getValue())));
    }
    return fields.toString();
  }

  /** The list gives the table's name, the origin, the reason, the record and the raw bytes. */
  public static long insert(Session session, WorkSchema work, String list, String from)
      throws SQLException {
    return insertAt(session, work, list + ", statement_timestamp()", from);
  }

  /** The same, where the list ends with each one's time. */
  public static long insertAt(Session session, WorkSchema work, String list, String from)
      throws SQLException {
    return session.execute(
        "INSERT INTO %s %s SELECT %s, %s FROM %s"
            .formatted(work.table("rejects"), COLUMNS, Sql.literal(work.job()), list, from));
  }
}
