package dev.plumline.change;

import dev.plumline.config.TableSpec.Share;
import dev.plumline.db.Database;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.util.function.ThrowingRunnable;
import org.jspecify.annotations.Nullable;

/** What writers hand to the committer: small notes about data that is already stored elsewhere. */
public sealed interface Receipt {

  /**
   * A window of rows that one writer put into a staging table, with the ids {@code firstId} to
   * {@code lastId}.
   *
   * @param table the target's id, or null for rejects
   * @param entry the number of the table's entry that the rows are of
   * @param after the last checkpoint that the writer had passed. No key is staged twice after the
   *     same one
   * @param deletes how many of the rows delete their key
   * @param live how many leave a row in the target
   * @param keyed whether the rows have their keys' stored forms and their stale places, as the
   *     merged rows of a continuous run do from format 2 on
   * @param unstageable how many rows staging refused. Of a merged one, the key stays among the rows
   * @param shape null for rejects, and in format 1
   */
  record Staged(
      @Nullable String table,
      int entry,
      String stagingTable,
      long after,
      long firstId,
      long lastId,
      long deletes,
      long live,
      boolean keyed,
      long unstageable,
      List<StagedColumn> columns,
      @Nullable Shape shape)
      implements Receipt {
    /**
     * The shape that the table had for the rows.
     *
     * @param key its columns; empty unless the table is merged
     * @param form the fingerprint of how keys and versions were written
     */
    public record Shape(long revision, List<String> key, long form) {}

    /**
     * A window of the readers' rejects, or, if it is {@code keyed}, of reports on their markers.
     */
    public static Staged rejects(
        String stagingTable, long after, long firstId, long rows, boolean keyed) {
      return new Staged(
          null,
          0,
          stagingTable,
          after,
          firstId,
          firstId + rows - 1,
          0,
          0,
          keyed,
          0,
          List.of(),
          null);
    }

    /** The name of the rows' feed. */
    public String feed() {
      return table + new Share(entry, List.of()).suffix();
    }

    public long rows() {
      return lastId - firstId + 1;
    }
  }

  /**
   * A staged column, and whether any live row has a value for it, sets it to NULL, leaves it out,
   * or knows it only from an earlier commit.
   *
   * @param type the catalog's name for the type that it had; null in format 1
   */
  record StagedColumn(
      String name,
      @Nullable String type,
      boolean valued,
      boolean nulled,
      boolean absent,
      boolean stale) {
    /** The same of the rows of both. */
    public StagedColumn or(StagedColumn o) {
      return new StagedColumn(
          name, type, valued || o.valued, nulled || o.nulled, absent || o.absent, stale || o.stale);
    }
  }

  /**
   * An export file that is complete but not yet visible.
   *
   * @param directory where the files of its prefix go, ending in a slash
   * @param columns the file's columns with their types, as in a table definition
   * @param handle what the file system needs to publish it, in a versioned form of the export's own
   */
  record Exported(
      String table, String prefix, String directory, String format, String columns, byte[] handle)
      implements Receipt {}

  /**
   * A source's truncate, which each fold passes on.
   *
   * @param after as for staged rows
   * @param position as {@code $position} has it; empty unless stored rows have one to compare
   */
  record Truncated(String table, long after, long file, Origin origin, int part, String position)
      implements Receipt {}

  /**
   * Rows that a bounded run's writer has put into their tables, in a transaction that is still
   * open. It passes only between chained operators.
   *
   * @param rows their number, by table
   * @param stageInstead has the writer give that transaction up, and send the usual receipts
   */
  record Appended(
      Map<String, Long> rows,
      Database database,
      ThrowingRunnable<InterruptedException> stageInstead)
      implements Receipt {}

  /** What a reader has seen. */
  record Counted(Event.Tally tally) implements Receipt {}

  /** Where a reader stands. It is no reason for a commit. */
  record Positioned(Event.Reached report) implements Receipt {}

  /** The tables for which an export's writer carries unfinished files over a checkpoint. */
  record Unfinished(Set<String> tables) implements Receipt {}
}
