package dev.plumline.decode;

import dev.plumline.change.Origin;
import dev.plumline.format.Dialect;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.Envelope.Op;
import dev.plumline.message.JsonValue;
import dev.plumline.schema.SourceShape;
import dev.plumline.schema.SourceTable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One row, as a witness of its source table's shape. It is valid until the next record is read.
 *
 * @param dialect has just read its message; null for a row of CSV or of a query
 * @param columns what a query says of its result
 * @param row anything but an object is the value of a one-column key
 */
public record Sample(
    SourceTable source,
    Origin origin,
    @Nullable Dialect dialect,
    @Nullable SourceShape columns,
    Op op,
    @Nullable JsonValue row) {
  /** How its message describes the table, if it does. */
  public @Nullable SourceShape description() throws BadRecordException {
    return dialect == null ? columns : dialect.shape();
  }

  /** Whether its message would name the key, if the source table had one. */
  public boolean showsKey() {
    return op != Op.TRUNCATE;
  }

  /** The fields that its message names as the key. */
  public List<String> keyFields() throws BadRecordException {
    return dialect == null ? List.of() : dialect.keyFields();
  }
}
