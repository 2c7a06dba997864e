package dev.plumline.format.parquet;

import dev.plumline.format.TypedValues;
import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonBuilder;
import dev.plumline.message.Message;
import dev.plumline.value.Bytes;
import dev.plumline.value.time.TimeText;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.apache.parquet.column.ColumnReader;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DateLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DecimalLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.EnumLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.Float16LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.IntLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.IntervalLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.JsonLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.StringLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeUnit;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.UUIDLogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/** Writes the values of one column as JSON, by their physical and logical type. */
final class LeafValues {
  /** Writes the value at which a column stands. */
  interface Leaf {
    void write(ColumnReader in) throws BadRecordException;
  }

  private static final long JULIAN_EPOCH_DAY = 2_440_588;

  private final JsonBuilder out;
  private final TypedValues typed;
  private final boolean top;

  /** A {@code top} field is one of the row itself, so that {@link ParquetValues} stores it. */
  LeafValues(JsonBuilder out, boolean top) {
    this.out = out;
    this.typed = new TypedValues(out);
    this.top = top;
  }

  Leaf of(PrimitiveType type) {
    LogicalTypeAnnotation meaning = type.getLogicalTypeAnnotation();
    return switch (type.getPrimitiveTypeName()) {
      case BOOLEAN -> in -> out.bool(in.getBoolean());
      case FLOAT -> in -> typed.real(in.getFloat());
      case DOUBLE -> in -> typed.real(in.getDouble());
      case INT32 -> int32(meaning);
      case INT64 -> int64(meaning);
      case INT96 -> int96();
      case BINARY, FIXED_LEN_BYTE_ARRAY -> binary(type, meaning);
    };
  }

  private Leaf int32(@Nullable LogicalTypeAnnotation meaning) {
    if (meaning instanceof DecimalLogicalTypeAnnotation decimal) {
      return in -> typed.decimal(in.getInteger(), decimal.getScale());
    }
    if (meaning instanceof DateLogicalTypeAnnotation) {
      return in -> {
        if (!wroteInfinity(in.getInteger(), Integer.MAX_VALUE)) {
          typed.date(in.getInteger());
        }
      };
    }
    if (meaning instanceof TimeLogicalTypeAnnotation) {
      return in -> typed.time(in.getInteger(), TypedValues.MILLIS);
    }
    return meaning instanceof IntLogicalTypeAnnotation whole && !whole.isSigned()
        ? in -> out.integer(Integer.toUnsignedLong(in.getInteger()))
        : in -> out.integer(in.getInteger());
  }

  private Leaf int64(@Nullable LogicalTypeAnnotation meaning) {
    if (meaning instanceof DecimalLogicalTypeAnnotation decimal) {
      return in -> typed.decimal(in.getLong(), decimal.getScale());
    }
    if (meaning instanceof TimeLogicalTypeAnnotation time) {
      long perSecond = perSecond(time.getUnit());
      return in -> typed.time(in.getLong(), perSecond);
    }
    if (meaning instanceof TimestampLogicalTypeAnnotation stamp) {
      long perSecond = perSecond(stamp.getUnit());
      return in -> {
        if (!wroteInfinity(in.getLong(), Long.MAX_VALUE)) {
          typed.timestamp(in.getLong(), perSecond, stamp.isAdjustedToUTC());
        }
      };
    }
    return meaning instanceof IntLogicalTypeAnnotation whole && !whole.isSigned()
        ? in -> out.number(Long.toUnsignedString(in.getLong()))
        : in -> out.integer(in.getLong());
  }

  private static long perSecond(TimeUnit unit) {
    return switch (unit) {
      case MILLIS -> TypedValues.MILLIS;
      case MICROS -> TypedValues.MICROS;
      case NANOS -> TypedValues.NANOS;
    };
  }

  /** Parquet has no infinite times. DuckDB and our export write the ends of the range for them. */
  private boolean wroteInfinity(long count, long max) throws BadRecordException {
    boolean infinite = count == max || count <= -max;
    if (infinite) {
      out.string(count > 0 ? "infinity" : "-infinity");
    }
    return infinite;
  }

  /** The nanoseconds of a day, and then its Julian number. */
  private Leaf int96() {
    Bytes text = new Bytes();
    return in -> {
      ByteBuffer parts = ByteBuffer.wrap(bytes(in)).order(ByteOrder.LITTLE_ENDIAN);
      long micros = (long) Math.rint(parts.getLong() / 1000.0);
      long day = parts.getInt() - JULIAN_EPOCH_DAY + Math.floorDiv(micros, TimeText.DAY);
      TimeText.appendDay(day, text.clear());
      TimeText.appendClock(Math.floorMod(micros, TimeText.DAY), text.append('T'));
      TimeText.appendEra(day, text.append(ParquetValues.UNKNOWN_ZONE));
      out.string(text.array(), 0, text.length());
    };
  }

  private Leaf binary(PrimitiveType type, @Nullable LogicalTypeAnnotation meaning) {
    if (meaning instanceof UUIDLogicalTypeAnnotation) {
      return in -> typed.uuid(bytes(in), 0);
    }
    if (meaning instanceof IntervalLogicalTypeAnnotation) {
      return in -> typed.interval(bytes(in), 0);
    }
    if (meaning instanceof Float16LogicalTypeAnnotation) {
      return in -> out.real(half(in.getBinary().get2BytesLittleEndian()));
    }
    if (meaning instanceof DecimalLogicalTypeAnnotation decimal) {
      return whole((bytes, from, to) -> typed.decimal(bytes, from, to, decimal.getScale()));
    }
    if (meaning instanceof JsonLogicalTypeAnnotation) {
      return whole(top ? out::document : out::json);
    }
    if (meaning instanceof StringLogicalTypeAnnotation
        || meaning instanceof EnumLogicalTypeAnnotation) {
      return whole(out::string);
    }
    boolean mayBeText =
        top && meaning == null && type.getPrimitiveTypeName() == PrimitiveTypeName.BINARY;
    return whole(mayBeText ? this::textOrBytes : typed::bytes);
  }

  /** Impala and old writers do not mark their strings. */
  private void textOrBytes(byte[] bytes, int from, int to) throws BadRecordException {
    boolean text = !ParquetValues.isHex(bytes, from, to);
    for (int at = from; text && at < to; at++) {
      text = bytes[at] != 0;
    }
    if (text && out.isUtf8(bytes, from, to)) {
      out.string(bytes, from, to);
    } else {
      typed.bytes(bytes, from, to);
    }
  }

  /** Five bits of exponent and ten of fraction. */
  private static double half(short bits) {
    int exponent = (bits >> 10) & 31;
    int fraction = bits & 1023;
    double size =
        exponent == 31
            ? fraction == 0 ? Double.POSITIVE_INFINITY : Double.NaN
            : Math.scalb((double) (exponent == 0 ? 2 * fraction : 1024 + fraction), exponent - 25);
    return bits < 0 ? -size : size;
  }

  private interface OfBytes {
    void write(byte[] bytes, int from, int to) throws BadRecordException;
  }

  private static Leaf whole(OfBytes value) {
    return in -> {
      byte[] bytes = bytes(in);
      value.write(bytes, 0, bytes.length);
    };
  }

  private static byte[] bytes(ColumnReader in) throws BadRecordException {
    Binary value = in.getBinary();
    if (value.length() > Message.MAX_BYTES) {
      throw new BadRecordException("the record has a value larger than the limit of 16 MiB");
    }
    return value.getBytesUnsafe();
  }
}
