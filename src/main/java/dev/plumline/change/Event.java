package dev.plumline.change;

import dev.plumline.schema.Feed;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What decoding and folding pass on. An {@code int table} is always a feed's number: its place in
 * the plan, or what {@link Reshaped} has given it.
 */
public sealed interface Event {

  /**
   * What one record says about one row.
   *
   * @param keyspace the feed's
   * @param delete whether a merged row is deleted; its cells are then the key, and what the feed's
   *     rules add. Without a key, they are the old row. Never set for an appended row
   * @param key the key forms of the key columns, each after its length; empty unless the table is
   *     merged
   * @param order the sort forms of the {@code order-by} values, one after another; empty for source
   *     order. See also {@link #SNAPSHOT} and {@link #CLOCK}
   * @param file the number of the file or query, which grows in source order; {@link #BY_ARRIVAL}
   *     for Kafka
   * @param part tells apart, in order, the changes that one record makes, and records that share a
   *     line
   * @param cells the values that the record gives, as {@link Cells} encodes them
   * @param millis when the source made it, for an export's prefix; 0 if that is not known or needed
   */
  record Change(
      int table,
      long keyspace,
      boolean delete,
      byte[] key,
      byte[] order,
      long file,
      Origin origin,
      int part,
      byte[] cells,
      long millis)
      implements Event {
    /** Stands for the file's number where source order is the order of arrival. */
    public static final long BY_ARRIVAL = -1;

    /**
     * Begins the order of a snapshot's row under {@code log-position}, as no position does. Its
     * position follows, if it has one. Alone on a delete, it marks a tombstone.
     */
    public static final byte SNAPSHOT = (byte) 0xFF;

    /**
     * Begins the order of a Kafka record that goes by arrival, but tells when its producer made it.
     * That time follows as a sortable number, none of which begins as high.
     */
    public static final byte CLOCK = Long.BYTES + 1;

    /**
     * An order under {@code log-position} as text that sorts alike. A snapshot's row that has no
     * position comes before all others.
     */
    public static String positionText(byte[] order) {
      int from = order[0] == SNAPSHOT ? 1 : 0;
      return from == order.length ? "00" : HexFormat.of().formatHex(order, from, order.length);
    }

    /** The same under another number, and the shape that goes with it. */
    public Change as(int number, byte[] reshaped) {
      return new Change(number, keyspace, delete, key, order, file, origin, part, reshaped, millis);
    }

    /** The same with no order. */
    public Change unordered() {
      return new Change(
          table, keyspace, delete, key, new byte[0], file, origin, part, cells, millis);
    }

    /** Whether it is a delete that its feed does not turn into an update. */
    public boolean removes(Feed feed) {
      return delete && !feed.target().rules().onDelete().soft();
    }

    /** Whether it deletes the old key of a row that a Kafka record gave a new one. */
    public boolean vacates() {
      return delete && file == BY_ARRIVAL && part == 0;
    }
  }

  /** Removes every row of a table that is older than this delete, which has no key. */
  record Truncate(Change delete) implements Event {}

  /** The feed that its sender's later events mean by a number. */
  record Reshaped(int table, Feed feed) implements Event {}

  /** An event for every fold, on its way to one of so many. */
  record Addressed(int receiver, int receivers, Event event) implements Event {}

  /**
   * A merged row on its way to the table. A key has one for each checkpoint in which it changed.
   *
   * @param delete whether what the table holds for the key goes first
   * @param live whether there is a row afterwards
   * @param key as in a change; may be empty in a bounded run, which has no later commit to know it
   *     by
   * @param cells every value that state knows
   * @param stale the places that no record has won since the row was last sent; null for none. A
   *     row that exists keeps what it has there
   */
  record Row(
      int table,
      byte[] key,
      boolean delete,
      boolean live,
      Origin origin,
      byte[] cells,
      @Nullable BitSet stale)
      implements Event {}

  /**
   * A row of a merged table on its way to files.
   *
   * @param sequence grows with each one of its key, in steps that leave {@code sequence - 1} free
   * @param cells the folded row or the single change, as {@code export.rows} says; the key alone if
   *     it is not live
   * @param known the folded row after the change, or the last live one if it is deleted. It gives
   *     the prefix
   * @param before the folded row as it was last exported, if it was live. Its prefix may differ
   * @param millis the latest of its changes' {@link Change#millis}
   */
  record Revision(
      int table,
      boolean live,
      long sequence,
      Origin origin,
      byte[] cells,
      byte[] known,
      byte @Nullable [] before,
      long millis)
      implements Event {}

  /**
   * A record that cannot be loaded.
   *
   * @param table the table's id, unless the record was unreadable before one could be told
   * @param record text that can be fixed and fed in again
   * @param raw the bytes, where they are not valid text
   * @param note null if {@code retry} cannot load it
   * @param markers they go their own way, to the folds of their keys
   */
  record Reject(
      @Nullable String table,
      String origin,
      String reason,
      String record,
      byte @Nullable [] raw,
      @Nullable Note note,
      List<Marker> markers)
      implements Event {
    public Reject(
        @Nullable String table,
        String origin,
        String reason,
        String record,
        byte @Nullable [] raw) {
      this(table, origin, reason, record, raw, null, List.of());
    }

    public Reject with(@Nullable Note newNote, List<Marker> newMarkers) {
      return new Reject(table, origin, reason, record, raw, newNote, newMarkers);
    }
  }

  /**
   * What is kept of a reject for {@code retry}.
   *
   * @param id random, and what its markers know it by
   * @param context how its record is read again; null if that is a row by column name
   */
  record Note(long id, long file, long line, byte @Nullable [] context) {}

  /**
   * Stands in the fold for a change that was rejected, and whose key could be read.
   *
   * @param change its cells are the key, and a NULL for each other column that the record gives
   * @param ordered whether its order could be read too
   * @param complete whether the record has nothing for columns that are yet to come
   */
  record Marker(long note, Change change, boolean ordered, boolean complete) implements Event {}

  /**
   * What the fold knows of the records that are newer than a marker's.
   *
   * @param subject only in a marker's first report
   * @param columns those that they give
   * @param latest the version of the key's latest record, if it has any
   * @param done whether the fold has heard that the marker is {@link Settled}
   */
  record MarkerReport(
      long marker,
      @Nullable Subject subject,
      List<String> columns,
      boolean deleted,
      byte @Nullable [] latest,
      boolean done)
      implements Event {
    /** What a marker is about. The key has its values in their stored forms. */
    public record Subject(
        long note, String table, List<String> keyColumns, List<String> key, MarkedRow row) {}
  }

  /**
   * Tells the fold that a marker's reject is gone, and what {@code retry} wrote of it, if anything.
   */
  record Settled(long marker, MarkedRow row, @Nullable LoadedRow loaded) implements Event {}

  /**
   * What one reader has seen since its last tally. It sends one before each checkpoint in which it
   * saw anything, and at the end.
   *
   * @param skipped messages that are no row change, or that no table takes
   * @param oldestMillis the earliest time at which the source made one of the records, or 0 if
   *     unknown
   * @param exhausted whether the source has reached its real end, and was not merely stopped
   * @param tables by table id, for those tables that saw anything
   * @param sources the source tables that the user may have to hear of
   * @param furtherRows the changes and rejects beyond one for each record
   */
  record Tally(
      long records,
      long skipped,
      long oldestMillis,
      boolean exhausted,
      Map<String, TableTally> tables,
      List<SourceTally> sources,
      long furtherRows)
      implements Event {
    public Tally(
        long records,
        long skipped,
        long oldestMillis,
        boolean exhausted,
        Map<String, TableTally> tables,
        List<SourceTally> sources) {
      this(records, skipped, oldestMillis, exhausted, tables, sources, 0);
    }

    /** A tally of nothing but warnings, by table id. */
    public static Tally ofWarnings(Map<String, List<String>> warnings) {
      Map<String, TableTally> tables = new HashMap<>();
      warnings.forEach((table, own) -> tables.put(table, new TableTally(0, 0, own)));
      return new Tally(0, 0, 0, false, tables, List.of());
    }
  }

  /**
   * Where one of so many readers stands at a checkpoint. Its first report has all its positions,
   * and each later one those that moved.
   */
  record Reached(int reader, int readers, Positions positions) implements Event {}

  /**
   * A source table, and what takes it.
   *
   * @param table the id of the table that takes it, if any. Each reader tells of that once
   * @param byName whether the table takes it by its name alone
   * @param records how many were skipped
   */
  record SourceTally(String name, @Nullable String table, boolean byName, long records) {
    /** How many source tables are kept that no entry takes, or that one table gathers. */
    public static final int MOST_UNTAKEN = 1000;

    /** How many of one table's a reader tells of, and how many namesakes are named. */
    public static final int MOST_TAKEN = 10;
  }

  /**
   * One table's part of a tally.
   *
   * @param droppedFields values of unknown fields, and unchanged TOAST values lost in a key change
   * @param warnings sentences for the user, each sent once
   */
  record TableTally(long records, long droppedFields, List<String> warnings) {
    /** Of values whose column was dropped or renamed after they were read. */
    public static TableTally ofLostColumn(String table, long values) {
      String warning =
          ": a column was dropped or renamed, and the values that were on their way to it are dropped";
      return new TableTally(0, values, List.of(table + warning));
    }
  }
}
