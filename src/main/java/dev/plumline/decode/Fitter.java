package dev.plumline.decode;

import dev.plumline.format.ValueEncoding;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonValue;
import dev.plumline.value.ColumnType;
import java.util.List;

/** Changes one table so that it holds its rows, as far as {@code evolve} allows. */
public interface Fitter {
  /**
   * A value that its column has refused, or would have rounded.
   *
   * @param field its field's name, or the JSON Pointer that leads to it
   */
  record Misfit(
      String field, JsonValue value, ValueEncoding encoding, ColumnType type, String reason) {}

  /**
   * Takes a step towards a table that holds the row. This is cheap for a row like an earlier one.
   *
   * @return whether it has turned to the target. If so, look at the table and call again
   * @throws BadRecordException if the row needs a change that cannot be made
   */
  boolean fit(Sample row, List<Misfit> misfits) throws BadRecordException;

  /** Hears that the table has another shape, or is gone. */
  default void reshaped() {}

  /** Hears that a checkpoint has passed, so that what was refused may be tried again. */
  default void nextInterval() {}
}
