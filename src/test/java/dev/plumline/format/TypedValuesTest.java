package dev.plumline.format;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonBuilder;
import dev.plumline.message.JsonValue;
import dev.plumline.schema.Converters;
import dev.plumline.value.Bytes;
import dev.plumline.value.ColumnType;
import dev.plumline.value.ParseOptions;
import java.time.ZoneId;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A value that is copied to its column is stored as if it had been parsed. */
class TypedValuesTest {
  private static final ParseOptions OPTIONS =
      new ParseOptions(ZoneId.of("Asia/Kolkata"), List.of(), false, "UTF8", 90400);

  private final Random random = new Random(17);
  private final JsonBuilder json = new JsonBuilder(1);
  private final TypedValues typed = new TypedValues(json);

  /** A numeric's modifier is its precision times 65536, plus its scale, plus 4. */
  @ParameterizedTest
  @CsvSource({
    "float4, -1, true",
    "float8, -1, true",
    "numeric, -1, true",
    "numeric, 393222, true",
    "numeric, 131078, false",
    "numeric, 393220, false",
    "date, -1, true",
    "time, -1, true",
    "time, 3, false",
    "timetz, -1, false",
    "timestamp, -1, true",
    "timestamp, 6, true",
    "timestamp, 0, false",
    "timestamptz, -1, true",
    "uuid, -1, true",
    "bytea, -1, true",
    "text, -1, false"
  })
  void copyIsWhatTheConverterStores(String name, int modifier, boolean copies) throws Exception {
    var type = new ColumnType(name, true, name, name, modifier, null, List.of());
    var column = new TargetColumn(type, Converters.of(type, OPTIONS));
    int copied = 0;
    for (int i = 0; i < 20_000; i++) {
      json.begin();
      writeAny();
      JsonValue value = json.finish();
      Bytes copy = new Bytes().append("before");
      if (TypedValues.copy(value, column, copy)) {
        copied++;
        Bytes parsed = new Bytes().append("before");
        ValueEncoding.JSON.store(value, column, parsed);
        assertThat(copy).hasToString(parsed.toString());
      }
    }
    assertThat(copied > 0).isEqualTo(copies);
  }

  private void writeAny() throws BadRecordException {
    long number = random.nextLong() >> random.nextInt(64);
    byte[] bytes = new byte[20];
    random.nextBytes(bytes);
    switch (random.nextInt(10)) {
      case 0 -> typed.real(Float.intBitsToFloat(random.nextInt()));
      case 1 -> typed.real(Double.longBitsToDouble(random.nextLong()));
      case 2 -> typed.decimal(number, random.nextInt(-2, 6));
      case 3 -> typed.decimal(bytes, 0, random.nextInt(1, 20), random.nextInt(-2, 6));
      case 4 -> typed.date((int) number);
      case 5 -> typed.time(Math.floorMod(number, 86_400_000_000_001L), TypedValues.NANOS);
      case 6 -> typed.timestamp(number, TypedValues.MICROS, random.nextBoolean());
      case 7 -> typed.uuid(bytes, 0);
      case 8 -> typed.bytes(bytes, 0, random.nextInt(20));
      default -> json.string("not a typed value");
    }
  }
}
