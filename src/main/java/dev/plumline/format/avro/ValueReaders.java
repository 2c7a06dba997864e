package dev.plumline.format.avro;

import static dev.plumline.format.TypedValues.MICROS;
import static dev.plumline.format.TypedValues.MILLIS;
import static dev.plumline.format.TypedValues.NANOS;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonBuilder.Name;
import java.io.IOException;
import java.util.Arrays;
import java.util.Base64;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Compiles a schema into its reader. A record or map becomes an object, an enum its symbol, and a
 * union the value of its branch.
 */
final class ValueReaders {
  private final boolean connect;

  /** A record may hold itself, and many fields may hold one record. */
  private final IdentityHashMap<Schema, ValueReader> records = new IdentityHashMap<>();

  private ValueReaders(boolean connect) {
    this.connect = connect;
  }

  /**
   * For {@code connect}, values are written as Kafka Connect's JSON has them: bytes in base64, and
   * Connect's own times as counts. Its decimals are numbers, which a person can mend in a reject.
   */
  static ValueReader of(Schema schema, boolean connect) {
    return new ValueReaders(connect).reader(schema);
  }

  /** The same, but it passes over these fields, if they are simple: {@code a} or {@code a.b}. */
  static ValueReader without(Set<String> unused, Schema schema, boolean connect) {
    return new ValueReaders(connect).without(unused, "", schema);
  }

  private ValueReader without(Set<String> unused, String path, Schema schema) {
    if (schema.getType() != Schema.Type.RECORD
        || unused.stream().noneMatch(u -> u.startsWith(path))) {
      return reader(schema);
    }
    List<Schema.Field> fields = schema.getFields();
    @Nullable Name[] names = new Name[fields.size()];
    ValueReader[] readers = new ValueReader[names.length];
    for (int i = 0; i < names.length; i++) {
      Schema.Field field = fields.get(i);
      ValueReader skipper = unused.contains(path + field.name()) ? skipper(field.schema()) : null;
      names[i] = skipper != null ? null : Name.of(field.name());
      readers[i] =
          skipper != null ? skipper : without(unused, path + field.name() + ".", field.schema());
    }
    return object(names, readers);
  }

  private static @Nullable ValueReader skipper(Schema schema) {
    return switch (schema.getType()) {
      case NULL -> in -> {};
      case INT, LONG -> in -> in.decoder.readLong();
      case STRING -> AvroInput::sized;
      case UNION -> {
        ValueReader[] branches =
            schema.getTypes().stream().map(ValueReaders::skipper).toArray(ValueReader[]::new);
        yield Arrays.asList(branches).contains(null) ? null : union(branches);
      }
      default -> null;
    };
  }

  private ValueReader reader(Schema schema) {
    Logical logical = Logical.of(schema);
    if (connect && logical != Logical.DECIMAL && schema.getProp("connect.name") != null) {
      return plain(schema);
    }
    return switch (logical) {
      case NONE -> plain(schema);
      case DECIMAL -> {
        int scale = Logical.digits(schema, "scale");
        yield binary(schema, (in, length) -> in.typed.decimal(in.value, 0, length, scale));
      }
      case BIG_DECIMAL -> ValueReaders::bigDecimal;
      case UUID ->
          schema.getType() == Schema.Type.STRING
              ? plain(schema)
              : binary(schema, (in, length) -> in.typed.uuid(in.value, 0));
      case DATE -> in -> in.typed.date(in.decoder.readInt());
      case TIME_MILLIS -> in -> in.typed.time(in.decoder.readInt(), MILLIS);
      case TIME_MICROS -> in -> in.typed.time(in.decoder.readLong(), MICROS);
      case TIMESTAMP_MILLIS -> timestamp(MILLIS, true);
      case TIMESTAMP_MICROS -> timestamp(MICROS, true);
      case TIMESTAMP_NANOS -> timestamp(NANOS, true);
      case LOCAL_TIMESTAMP_MILLIS -> timestamp(MILLIS, false);
      case LOCAL_TIMESTAMP_MICROS -> timestamp(MICROS, false);
      case LOCAL_TIMESTAMP_NANOS -> timestamp(NANOS, false);
      case DURATION -> binary(schema, (in, length) -> in.typed.interval(in.value, 0));
    };
  }

  private ValueReader plain(Schema schema) {
    return switch (schema.getType()) {
      case NULL -> in -> in.json.nullValue();
      case BOOLEAN -> in -> in.json.bool(in.decoder.readBoolean());
      case INT -> in -> in.json.integer(in.decoder.readInt());
      case LONG -> in -> in.json.integer(in.decoder.readLong());
      case FLOAT -> in -> in.json.real(in.decoder.readFloat());
      case DOUBLE -> in -> in.json.real(in.decoder.readDouble());
      case STRING -> ValueReaders::string;
      case BYTES, FIXED ->
          binary(
              schema,
              connect ? ValueReaders::base64 : (in, length) -> in.typed.bytes(in.value, 0, length));
      case ENUM -> symbol(schema.getEnumSymbols());
      case ARRAY -> array(reader(schema.getElementType()));
      case MAP -> map(reader(schema.getValueType()));
      case UNION -> union(schema.getTypes().stream().map(this::reader).toArray(ValueReader[]::new));
      case RECORD -> records.containsKey(schema) ? records.get(schema) : record(schema);
    };
  }

  private ValueReader record(Schema schema) {
    List<Schema.Field> fields = schema.getFields();
    Name[] names = fields.stream().map(field -> Name.of(field.name())).toArray(Name[]::new);
    ValueReader[] readers = new ValueReader[names.length];
    ValueReader record = object(names, readers);
    records.put(schema, record);
    Arrays.setAll(readers, i -> reader(fields.get(i).schema()));
    return record;
  }

  /** A field without a name is not written. */
  private static ValueReader object(@Nullable Name[] names, ValueReader[] readers) {
    return in -> {
      in.json.openObject();
      for (int i = 0; i < readers.length; i++) {
        Name name = names[i];
        if (name != null) {
          in.json.name(name);
        }
        readers[i].read(in);
      }
      in.json.close();
    };
  }

  private static ValueReader union(ValueReader[] branches) {
    return in -> branches[in.choice(branches.length, "a union's branch")].read(in);
  }

  private static ValueReader array(ValueReader element) {
    return in -> {
      in.json.openArray();
      for (long left = in.items(); left > 0; left = left == 1 ? in.items() : left - 1) {
        element.read(in);
      }
      in.json.close();
    };
  }

  private static ValueReader map(ValueReader value) {
    return in -> {
      in.json.openObject();
      for (long left = in.items(); left > 0; left = left == 1 ? in.items() : left - 1) {
        int length = in.sized();
        in.json.name(in.value, 0, length);
        value.read(in);
      }
      in.json.close();
    };
  }

  private static ValueReader symbol(List<String> names) {
    byte[][] symbols = names.stream().map(name -> name.getBytes(UTF_8)).toArray(byte[][]::new);
    return in -> {
      byte[] symbol = symbols[in.choice(symbols.length, "an enum's symbol")];
      in.json.string(symbol, 0, symbol.length);
    };
  }

  private static ValueReader timestamp(long perSecond, boolean instant) {
    return in -> in.typed.timestamp(in.decoder.readLong(), perSecond, instant);
  }

  /** Writes the first bytes of {@link AvroInput#value}. */
  private interface BytesWriter {
    void write(AvroInput in, int length) throws BadRecordException;
  }

  private static ValueReader binary(Schema schema, BytesWriter writer) {
    if (schema.getType() == Schema.Type.BYTES) {
      return in -> writer.write(in, in.sized());
    }
    int size = schema.getFixedSize();
    return in -> writer.write(in, in.fixed(size));
  }

  private static void string(AvroInput in) throws IOException, BadRecordException {
    int length = in.sized();
    in.json.string(in.value, 0, length);
  }

  private static void base64(AvroInput in, int length) throws BadRecordException {
    byte[] text = Base64.getEncoder().encode(Arrays.copyOf(in.value, length));
    in.json.string(text, 0, text.length);
  }

  /** Its bytes are Avro again: the unscaled value as bytes, and then the scale. */
  private static void bigDecimal(AvroInput in) throws IOException, BadRecordException {
    long size = in.decoder.readLong();
    int start = in.left();
    int length = in.sized();
    int scale = in.decoder.readInt();
    if (start - in.left() != size) {
      throw AvroInput.invalid("a big-decimal is not as long as it says");
    }
    in.typed.decimal(in.value, 0, length, scale);
  }
}
