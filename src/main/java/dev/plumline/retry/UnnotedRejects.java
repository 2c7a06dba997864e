package dev.plumline.retry;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.change.Event;
import dev.plumline.change.Origin;
import dev.plumline.db.Session;
import dev.plumline.db.Sql;
import dev.plumline.ledger.WorkSchema;
import dev.plumline.message.Message;
import dev.plumline.message.RejectContext;
import dev.plumline.message.Rejects;
import java.sql.SQLException;
import java.time.Instant;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Makes up for the notes that some rejects lack: all those of format 1, an export's, and the rows
 * that lost their table.
 */
final class UnnotedRejects {
  /** How the reasons of format 1's readers begin. Any other is the database's. */
  private static final Pattern OF_READER =
      Pattern.compile(
          "\"|the (record|row has|change|delete|Kafka key|source table)|in the Kafka key|key column|order-by field|fields? |no field|more text|too many rows|op(_type)? |type \"|Plumline failed");

  private static final Pattern ORIGIN =
      Pattern.compile("(?<source>(?<topic>.*)-\\d+@|(.*/)?(?<file>.*):)(?<number>\\d{1,18})");

  private UnnotedRejects() {}

  /**
   * Gives each a time of its own, in source order, where one statement wrote several. The caller
   * holds the commit lock.
   */
  static void separate(Session session, WorkSchema work) throws SQLException {
    String own = work.table("rejects") + " WHERE job = " + Sql.literal(work.job());
    String shared = "SELECT rejected_at FROM " + own + " GROUP BY 1 HAVING count(*) > 1";
    while (session.exists(shared + " LIMIT 1")) {
      session.execute(
          """
          CREATE TEMPORARY TABLE plumline_rejects AS
          SELECT job, table_name, origin, reason, record, raw, rejected_at + interval '1 microsecond' * (row_number() OVER (
            PARTITION BY rejected_at
            ORDER BY regexp_replace(regexp_replace(origin, '([0-9]+)', repeat('0', 19) || E'\\\\1', 'g'), '0*([0-9]{20})', E'\\\\1', 'g') COLLATE "C") - 1) AS rejected_at
          FROM %1$s AND rejected_at IN (%2$s);
          DELETE FROM %1$s AND rejected_at IN (%2$s);
          INSERT INTO %3$s (job, table_name, origin, reason, record, raw, rejected_at) SELECT * FROM plumline_rejects;
          DROP TABLE plumline_rejects"""
              .formatted(own, shared, work.table("rejects")));
    }
  }

  /**
   * Tells from its columns what a reject is.
   *
   * @param flat whether the source's records are rows of text, so that JSON can only be a row by
   *     column name
   */
  static StoredReject guess(
      Instant id,
      String table,
      String origin,
      String reason,
      String record,
      byte @Nullable [] raw,
      boolean flat) {
    boolean row =
        !table.isEmpty()
            && record.startsWith("{")
            && (flat || !OF_READER.matcher(reason).lookingAt());
    boolean deletes = reason.startsWith("the row cannot be deleted: ");
    var context =
        new RejectContext(
            table.isEmpty() ? null : table, place(origin), RejectContext.Kind.WHOLE, null);
    boolean edited = raw != null && !Rejects.shows(record.getBytes(UTF_8), raw);
    return new StoredReject(
        id,
        table,
        origin,
        reason,
        record,
        raw,
        false,
        row ? null : context,
        edited,
        deletes,
        !deletes);
  }

  /** Whether its row is in the table, and only missing from the export. */
  static boolean ofExport(StoredReject reject) {
    return !reject.noted() && reject.reason().endsWith("change export.prefix");
  }

  private static Message.Place place(String origin) {
    Matcher parts = ORIGIN.matcher(origin);
    if (!parts.matches()) {
      return new Message.Place("", 0, new Origin(origin, 0), 0, 0);
    }
    var read = new Origin(parts.group("source"), Long.parseLong(parts.group("number")));
    return parts.group("topic") != null
        ? new Message.Place(parts.group("topic"), Event.Change.BY_ARRIVAL, read, 0, 0)
        : new Message.Place(parts.group("file"), 0, read, 0, 0);
  }
}
