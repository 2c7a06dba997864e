package dev.plumline.format;

import dev.plumline.config.SourceSpec;
import dev.plumline.format.canal.CanalJson;
import dev.plumline.format.debezium.DebeziumJson;
import dev.plumline.format.json.PlainJson;
import dev.plumline.format.maxwell.MaxwellJson;
import dev.plumline.format.ogg.OggJson;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope;
import dev.plumline.message.ValueEncoding;
import dev.plumline.value.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * One format of JSON message: where it keeps its rows, and how it writes values. All methods but
 * {@link #read} speak of the message that was read last.
 */
public interface Dialect extends ValueEncoding {
  /** What the message says, or null if it is no row change. */
  @Nullable Envelope read(byte @Nullable [] key, byte @Nullable [] value) throws BadRecordException;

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

  /** Whether an update may leave out the columns that it does not change. */
  default boolean partialUpdates() {
    return false;
  }

  /** The message with one of its rows alone, so that a reject repeats no row that loaded. */
  default byte[] only(Envelope.Edit edit) {
    throw new IllegalStateException("A message of this format has one row");
  }

  static Dialect of(SourceSpec source) {
    return switch (source.format()) {
      case JSON, CSV -> new PlainJson();
      case DEBEZIUM_JSON -> new DebeziumJson(source);
      case CANAL_JSON -> new CanalJson();
      case MAXWELL_JSON -> new MaxwellJson();
      case OGG_JSON -> new OggJson(source.timeZone());
    };
  }
}
