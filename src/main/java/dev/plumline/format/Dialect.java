package dev.plumline.format;

import dev.plumline.db.Waits;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope;
import dev.plumline.message.Message;
import dev.plumline.schema.SourceShape;
import dev.plumline.value.Bytes;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One format of message: where it keeps its rows, and how it writes values. Methods that are given
 * no message speak of the message that was read last.
 */
public interface Dialect extends ValueEncoding {
  /** For a format that may have to wait, as for a schema. */
  default void tellWaitsTo(Waits waits) {}

  /** Hears the topic, or the file's name, of the message that is read next. */
  default void from(String topic) {}

  /** What the message says, or null if it is no row change. */
  @Nullable Envelope read(byte @Nullable [] key, byte @Nullable [] value) throws BadRecordException;

  /** As {@link #read}, for a row that the format's own reader of files has decoded. */
  default Envelope readTyped(Message.Typed row) {
    throw new IllegalStateException("This format has no typed rows");
  }

  /** As {@link #read}, for the {@code record} and {@code raw} of a reject, which may be edited. */
  default @Nullable Envelope reread(byte @Nullable [] key, byte[] record, byte @Nullable [] raw)
      throws BadRecordException {
    return read(key, record);
  }

  /**
   * What the reject of a binary message shows of it, while it keeps the bytes beside that: JSON, if
   * the message can be decoded. Null in a format of text.
   */
  default byte @Nullable [] shown(byte[] message) {
    return null;
  }

  /**
   * Appends bytes that sort as the messages stand in the source's log: sortable numbers and ASCII
   * digits only. For a snapshot's row, {@link Event.Change#SNAPSHOT} goes first, and may be all.
   */
  default void position(Bytes out) throws BadRecordException {
    throw new IllegalStateException("A job file cannot set log-position for this format");
  }

  /**
   * When the producer made the message, in epoch milliseconds, if those times follow the source's
   * log; else -1.
   */
  default long clock() {
    return -1;
  }

  /**
   * How the message describes its table, or null if it does not. A description that has not changed
   * gives the same instance, unless very many others came between.
   */
  default @Nullable SourceShape shape() throws BadRecordException {
    return null;
  }

  /**
   * The fields that the message names as its table's key, or none. It may parse the Kafka key, so
   * it is not for every message.
   */
  default List<String> keyFields() throws BadRecordException {
    return List.of();
  }

  /** Whether the message's topic has a record for each delete, which its tombstone only follows. */
  default boolean tombstonesFollowDeletes() {
    return false;
  }

  /** Whether the message may be an update, though it reads as an insert. */
  default boolean hidesUpdates() {
    return false;
  }

  /** A warning, if the message looks like one of another format. */
  default @Nullable String doubt() {
    return null;
  }

  /** Whether an update may leave out the columns that it does not change. */
  default boolean partialUpdates() {
    return false;
  }

  /** Whether an update's old row has only the columns that changed. */
  default boolean oldRowsAreDifferences() {
    return false;
  }

  /** The most rows in a message that shares its line with another. Stored versions depend on it. */
  default int mostRows() {
    return 1;
  }

  /** What to do so that the two halves of a key change keep their order. */
  default String keyChangeAdvice() {
    return "Set order-by: log-position, or keep each table in one partition";
  }

  /** The message with one of its rows alone, so that a reject repeats no row that loaded. */
  default byte[] only(Envelope.Edit edit) {
    throw new IllegalStateException("A message of this format has one row");
  }
}
