package dev.plumline.export;

import com.fasterxml.jackson.core.io.NumberInput;
import dev.plumline.value.Ascii;
import dev.plumline.value.Bytes;
import dev.plumline.value.nested.StoredArray;
import dev.plumline.value.time.StoredTimes;
import java.math.BigDecimal;
import java.util.Arrays;
import org.apache.parquet.column.ColumnWriter;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Types;
import org.jspecify.annotations.Nullable;

/**
 * One column of one Parquet file. It sees all its values before it writes any, since a PostgreSQL
 * type can hold more than its Parquet type. Lists nest as deep as the file's arrays do. If a value
 * still does not fit, the column is text in this file, so that no value is ever changed.
 */
final class ParquetColumn {
  private final String name;
  private final StoredTimes times = new StoredTimes();
  private final Bytes bytes = new Bytes();
  private final StoredArray surveyed = new StoredArray(mark -> {}, this::surveyElement);
  private final StoredArray written = new StoredArray(this::writeMark, this::writeElement);
  private ParquetType type;
  private boolean demoted;
  private int dimensions;

  @SuppressWarnings("NullAway.Init")
  private ColumnWriter out;

  // Within an array: how many are open, and the repetition level of the next element.
  private int depth;
  private int repetition;

  ParquetColumn(String name, ParquetType type) {
    this.name = name;
    this.type = type;
  }

  /** Whether some value made it text. */
  boolean demoted() {
    return demoted;
  }

  void survey(byte[] stored, int from, int to) {
    if (!type.list()) {
      require(fits(stored, from, to));
      return;
    }
    // An array that does not start at 1 begins with its bounds.
    int found = stored[from] == '[' ? -1 : surveyed.walk(stored, from, to);
    dimensions = dimensions == 0 ? found : dimensions;
    require(found == 0 || (found == dimensions && found > 0));
    require(found < 2 || type.kind() != ParquetType.Kind.JSON);
  }

  private void surveyElement(byte @Nullable [] stored, int from, int to) {
    require(
        stored == null
            || (type.kind() == ParquetType.Kind.JSON
                ? readsBackInList(stored, from, to)
                : fits(stored, from, to)));
  }

  private boolean fits(byte[] stored, int from, int to) {
    return switch (type.kind()) {
      case DECIMAL -> Ascii.isDigit(stored[to - 1]);
      case TIMESTAMP, INSTANT -> times.hasMicros(stored, from, to);
      default -> true;
    };
  }

  /** A list is read as a JSON array, where null is SQL's and a string may be taken for JSON. */
  private static boolean readsBackInList(byte[] json, int from, int to) {
    if (json[from] == '"') {
      int first = json[Ascii.start(json, from + 1, to)];
      for (int at = from; at < to; at++) {
        if (json[at] == '\\') {
          return false;
        }
      }
      return first != '{' && first != '[' && json[to - 1] == '"';
    }
    return json[from] != 'n' && !Ascii.isSpace(json[from]) && !Ascii.isSpace(json[to - 1]);
  }

  private void require(boolean fits) {
    if (!fits) {
      type = ParquetType.TEXT;
      demoted = true;
    }
  }

  /** Ends the survey. */
  Type field() {
    dimensions = type.list() ? Math.max(1, dimensions) : 0;
    Type field = type.field(dimensions == 0 ? name : "element");
    for (int level = dimensions; level > 0; level--) {
      field =
          Types.optionalGroup()
              .as(LogicalTypeAnnotation.listType())
              .addField(Types.repeatedGroup().addField(field).named("list"))
              .named(level == 1 ? name : "element");
    }
    return field;
  }

  /** Turns to a row group. */
  void into(ColumnWriter writer) {
    out = writer;
  }

  void writeNull() {
    out.writeNull(0, 0);
  }

  void write(byte[] stored, int from, int to) {
    repetition = 0;
    if (dimensions == 0) {
      writeValue(stored, from, to, 1);
    } else if (written.walk(stored, from, to) == 0) {
      out.writeNull(0, 1);
    }
  }

  private void writeMark(int mark) {
    if (mark == ',') {
      repetition = depth;
    } else {
      depth += mark == '{' ? 1 : -1;
    }
  }

  private void writeElement(byte @Nullable [] stored, int from, int to) {
    if (stored == null) {
      out.writeNull(repetition, 2 * dimensions);
    } else {
      writeValue(stored, from, to, 2 * dimensions + 1);
    }
  }

  private void writeValue(byte[] stored, int from, int to, int level) {
    switch (type.kind()) {
      case BOOLEAN -> out.write(stored[from] == 't', repetition, level);
      case SMALLINT, INTEGER -> out.write((int) unscaled(stored, from, to), repetition, level);
      case BIGINT -> out.write(unscaled(stored, from, to), repetition, level);
      case REAL ->
          out.write(
              NumberInput.parseFloat(Ascii.string(stored, from, to), true), repetition, level);
      case DOUBLE ->
          out.write(
              NumberInput.parseDouble(Ascii.string(stored, from, to), true), repetition, level);
      case DECIMAL -> writeDecimal(stored, from, to, level);
      case DATE -> out.write(times.days(stored, from, to), repetition, level);
      case TIME, TIMESTAMP, INSTANT -> out.write(times.micros(stored, from, to), repetition, level);
      case UUID -> out.write(fromHex(stored, from, to), repetition, level);
      case BINARY -> out.write(fromHex(stored, from + 2, to), repetition, level);
      case JSON, TEXT ->
          out.write(Binary.fromReusedByteArray(stored, from, to - from), repetition, level);
    }
  }

  private void writeDecimal(byte[] stored, int from, int to, int level) {
    if (type.precision() <= ParquetType.INT_DIGITS) {
      out.write((int) unscaled(stored, from, to), repetition, level);
    } else if (type.precision() <= ParquetType.LONG_DIGITS) {
      out.write(unscaled(stored, from, to), repetition, level);
    } else {
      BigDecimal number = new BigDecimal(Ascii.string(stored, from, to));
      byte[] least = number.movePointRight(type.scale()).toBigIntegerExact().toByteArray();
      byte[] wide = new byte[ParquetType.WIDE_BYTES];
      Arrays.fill(wide, (byte) (least[0] >> 7));
      System.arraycopy(least, 0, wide, wide.length - least.length, least.length);
      out.write(Binary.fromConstantByteArray(wide), repetition, level);
    }
  }

  /** A plain number's digits, to the type's scale. They are summed below zero, where more fit. */
  private long unscaled(byte[] stored, int from, int to) {
    boolean negative = stored[from] == '-';
    long sum = 0;
    int places = 0;
    for (int at = negative ? from + 1 : from; at < to; at++) {
      if (stored[at] == '.') {
        places = to - at - 1;
      } else {
        sum = sum * 10 - (stored[at] - '0');
      }
    }
    for (; places < type.scale(); places++) {
      sum *= 10;
    }
    return negative ? sum : -sum;
  }

  private Binary fromHex(byte[] stored, int from, int to) {
    bytes.clear();
    for (int at = from; at < to; at += stored[at] == '-' ? 1 : 2) {
      if (stored[at] != '-') {
        bytes.append(Ascii.hexPair(stored, at));
      }
    }
    return Binary.fromReusedByteArray(bytes.array(), 0, bytes.length());
  }
}
