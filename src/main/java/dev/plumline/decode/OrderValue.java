package dev.plumline.decode;

import dev.plumline.message.BadRecordException;
import dev.plumline.message.Rejects;
import dev.plumline.schema.Converters;
import dev.plumline.value.BadValueException;
import dev.plumline.value.Bytes;
import dev.plumline.value.Converter;
import dev.plumline.value.text.EnumConverter;
import org.jspecify.annotations.Nullable;

/**
 * One of a feed's {@code order-by} values.
 *
 * @param column the column that it is read as; null if it is none, and has no type
 * @param bounded whether the run is, so that no enum gains a label while it lasts
 */
record OrderValue(
    Selector selector, @Nullable ColumnMapping column, boolean decimalComma, boolean bounded) {
  /** Names it and its sort forms. Savepoints hold this text. */
  String family() {
    return column == null
        ? selector.written() + (decimalComma ? " untyped, decimal-comma" : " untyped")
        : column.name() + " " + column.target().converter().family();
  }

  void appendSortKey(Bytes value, Bytes out, DecodeCounts counts) throws BadRecordException {
    try {
      if (column == null) {
        Converters.untypedSortKey(value.array(), 0, value.length(), decimalComma, out);
        return;
      }
      int from = out.length();
      Converter converter = column.target().converter();
      converter.sortKey(value.array(), 0, value.length(), out);
      if (converter instanceof EnumConverter && !EnumConverter.isKnown(out.array(), from)) {
        String type = column.target().type().declared();
        if (bounded) {
          throw new BadValueException("is no label of " + type);
        }
        counts.warn(
            column.name() + " " + Rejects.quoted(value.toString()),
            subject ->
                "order-by %s was no label of %s at the start, and counts as later than all that were; if it was added anywhere but at the end, restart the job"
                    .formatted(subject, type));
      }
    } catch (BadValueException e) {
      throw new BadRecordException(
          "%s in order-by field %s %s"
              .formatted(Rejects.quoted(value.toString()), selector.written(), e.getMessage()));
    }
  }
}
