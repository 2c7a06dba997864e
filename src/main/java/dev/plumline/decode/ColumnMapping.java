package dev.plumline.decode;

import dev.plumline.format.TargetColumn;
import dev.plumline.message.Envelope;
import java.time.ZoneId;

/**
 * A column, and where in a record its value is.
 *
 * @param place in the target's columns, or -1 for a column that is only read
 * @param csv whether the source is CSV or a query
 */
record ColumnMapping(
    String name,
    int place,
    TargetColumn target,
    Selector selector,
    ZoneId zone,
    boolean csv,
    boolean cdc) {
  /**
   * Whether the empty text means that there is no value. CSV writers quote their nulls, and
   * Debezium puts it in the NOT NULL columns of a deleted row of which only the key was logged.
   */
  boolean emptyIsNull(Envelope.Op op) {
    return (csv || (cdc && op == Envelope.Op.DELETE)) && !target.type().hasEmptyValue();
  }
}
