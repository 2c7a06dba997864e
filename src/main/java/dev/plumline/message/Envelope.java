package dev.plumline.message;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one message says, in terms that all formats share.
 *
 * @param millis when the source made the change, or 0 if unknown
 */
public record Envelope(
    @Nullable String database,
    @Nullable String schema,
    @Nullable String table,
    long millis,
    List<Edit> edits) {

  /** What happened to a row. */
  public enum Op {
    INSERT,
    UPDATE,
    DELETE,
    /** A delete that is only a key, and no record of a row. */
    TOMBSTONE,
    TRUNCATE
  }

  /**
   * One row's change.
   *
   * @param row the new row, or the row that is deleted. Anything but an object is the value of a
   *     one-column key. Null if the message names no row
   * @param old all or some of an updated row's earlier values
   */
  public record Edit(Op op, @Nullable JsonValue row, @Nullable JsonValue old) {
    public static final Edit TRUNCATE = new Edit(Op.TRUNCATE, null, null);
  }

  public static Envelope plain(Op op, @Nullable JsonValue row) {
    return new Envelope(null, null, null, 0, List.of(new Edit(op, row, null)));
  }
}
