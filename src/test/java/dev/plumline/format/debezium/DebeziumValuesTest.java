package dev.plumline.format.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.plumline.config.SourceSpec.Binary;
import dev.plumline.config.SourceSpec.Debezium;
import dev.plumline.config.SourceSpec.Decimals;
import dev.plumline.format.TargetColumn;
import dev.plumline.format.ValueEncoding;
import dev.plumline.schema.Converters;
import dev.plumline.value.Bytes;
import dev.plumline.value.ColumnType;
import dev.plumline.value.Converter;
import dev.plumline.value.ParseOptions;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** In the tables, a schema is its type, its name after {@code io.debezium.}, and one parameter. */
class DebeziumValuesTest {
  private static final JsonMapper JSON = new JsonMapper();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      bytes connect.Decimal scale=2    | numeric     | "SZYC0g=="                   | 12345678.90
      bytes connect.Decimal scale=2    | money       | "nQ=="                       | -0.99
      bytes connect.Decimal scale=2    | text        | "/w=="                       | -0.01
      bytes connect.Decimal scale=2    | numeric     | 1.25                         | 1.25
      struct data.VariableScaleDecimal | text        | {"scale":3,"value":"/w=="}   | -0.001
      string                           | numeric     | "1234"                       | 1234
      string                           | numeric     | "NAN"                        | NaN
      int32 time.Date                  | date        | -1                           | 1969-12-31
      int32 connect.Date               | text        | 19782                        | 2024-02-29
      int32 time.Date                  | int4        | 19782                        | 19782
      int64 time.Timestamp             | timestamp   | -1                           | 1969-12-31 23:59:59.999
      int64 connect.Timestamp          | timestamptz | 0                            | 1969-12-31 16:00:00+00
      int32                            | timestamptz | 1709210096                   | 2024-02-29 12:34:56+00
      int64                            | timestamptz | 1709210096789                | 2024-02-29 12:34:56.789+00
      int64 time.MicroTimestamp        | text        | 1709210096789012             | 2024-02-29 12:34:56.789012
      int64 time.NanoTimestamp         | timestamp   | 1709210096789012700          | 2024-02-29 12:34:56.789013
      int64 time.MicroTimestamp        | timestamp   | 9223372036825200000          | infinity
      int64 time.Timestamp             | timestamp   | -9223372036832400000         | -infinity
      int64 time.MicroTimestamp        | timestamp   | 9223372036854775807          | infinity
      int32 time.Date                  | date        | 2146033979                   | infinity
      int32 time.Date                  | date        | -2147472691                  | -infinity
      string time.ZonedTimestamp       | timestamptz | "0000-06-01T00:00:00Z"       | 0001-06-01 00:00:00+00 BC
      string time.IsoTimestamp         | timestamp   | "2024-02-29T12:34:56.5Z"     | 2024-02-29 12:34:56.5
      string time.IsoTimestamp         | timestamp   | "-0043-03-15T12:00:00Z"      | 0044-03-15 12:00:00 BC
      string time.IsoDate              | timestamp   | "2024-02-29Z"                | 2024-02-29 00:00:00
      int32 time.Time                  | time        | 1500                         | 00:00:01.5
      int64 time.MicroTime             | time        | 86400000000                  | 24:00:00
      int64 time.NanoTime              | time        | 1000                         | 00:00:00.000001
      int64 time.MicroDuration         | interval    | -373906789000                | -103:51:46.789
      string time.Interval             | interval    | "P1Y2M-3DT4H5M6.78S"         | 1 year 2 mons -3 days +04:05:06.78
      string time.ZonedTimestamp       | timestamptz | "-0043-03-15T12:00:00Z"      | 0044-03-15 12:00:00+00 BC
      string time.ZonedTimestamp       | timestamp   | "0000-00-00T00:00:00Z"       | NULL
      bytes data.Bits length=10        | bit(10)     | "AQ=="                       | 0000000001
      bytes data.Bits length=10        | int4        | "gwI="                       | 643
      bytes data.Bits length=2147483647| varbit      | "BQ=="                       | 101
      boolean                          | bit(1)      | true                         | 1
      int16                            | bool        | 0                            | false
      bytes                            | bytea       | "AP8="                       | \\x00ff
      bytes                            | uuid        | "AAAAAAAAAAAAAAAAAAAAAQ=="   | 00000000-0000-0000-0000-000000000001
      string data.Json                 | jsonb       | "12"                         | 12
      string data.Json                 | hstore      | "{\\"a\\":\\"b\\",\\"c\\":null}" | "a"=>"b", "c"=>NULL
      struct data.geometry.Point       | point       | {"x":1.5,"y":2,"wkb":"AA=="} | (1.5,2)
      int32 time.Date                  | date[]      | [0, null]                    | {1970-01-01,NULL}
      bytes connect.Decimal scale=1    | numeric[]   | ["AQ=="]                     | {0.1}
      string                           | text[]      | ["NULL", "a\\"b"]            | {"NULL","a\\"b"}
      """)
  void schemaSaysWhatAValueMeans(String schema, String type, String json, String expected)
      throws Exception {
    assertThat(convert(null, field(schema, type.endsWith("[]")), "postgresql", type, json))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      postgresql | timestamp    | 1709210096789012           | 2024-02-29 12:34:56.789012
      postgresql | timestamp(3) | 1709210096789              | 2024-02-29 12:34:56.789
      mysql      | timestamp    | 1709210096000              | 2024-02-29 12:34:56
      mysql      | timestamp(6) | 1709210096789012           | 2024-02-29 12:34:56.789012
      postgresql | timestamp    | 9223372036825200000        | infinity
      postgresql | time(0)      | 1000                       | 00:00:01
      mysql      | time(0)      | 1000000                    | 00:00:01
      mysql      | date         | 19782                      | 2024-02-29
      mysql      | bool         | 1                          | true
      postgresql | interval     | -1000000                   | -00:00:01
      postgresql | bit(10)      | "gwI="                     | 1010000011
      postgresql | bytea        | ""                         | \\x
      postgresql | numeric      | {"scale":1,"value":"AQ=="} | 0.1
      postgresql | numeric      | 1.5                        | 1.5
      mysql      | bool         | -128                       | true
      mysql      | uuid         | "mj5cEH1CS4+mwS8OjXtqWQ==" | 9a3e5c10-7d42-4b8f-a6c1-2f0e8d7b6a59
      mysql      | uuid         | "mj5cEH1CS4-mwS8OjXtqWQ==" | 9a3e5c10-7d42-4b8f-a6c1-2f0e8d7b6a59
      mysql      | bytea        | "AAAA"                     | \\x000000
      oracle     | timestamp    | 1717000000000              | 2024-05-29 16:26:40
      oracle     | timestamp    | -152668800000              | 1965-03-01 00:00:00
      oracle     | timestamp    | 253402214400000            | 9999-12-31 00:00:00
      oracle     | timestamp    | 1717000000123456           | 2024-05-29 16:26:40.123456
      oracle     | timestamp    | 1717000000123456789        | 2024-05-29 16:26:40.123457
      oracle     | timestamp(6) | 172022400000000            | 1975-06-15 00:00:00
      oracle     | date         | 1717000000000              | 2024-05-29
      sqlserver  | timestamp    | -6847804800000             | 1753-01-01 00:00:00
      oracle     | timestamp    | -3781468800000000          | 1850-03-04 00:00:00
      oracle     | date         | 7258118400000              | 2200-01-01
      sqlserver  | timestamp(6) | -3781432128000000          | 1850-03-04 10:11:12
      sqlserver  | timestamp    | 7258118400000              | 2200-01-01 00:00:00
      sqlserver  | timestamp(6) | 1717000000123456200        | 2024-05-29 16:26:40.123456
      sqlserver  | timestamp(6) | -315619200000000000        | 1960-01-01 00:00:00
      sqlserver  | time         | 29730500000000             | 08:15:30.5
      sqlserver  | time(6)      | 29730500000                | 08:15:30.5
      mysql      | date         | {"year":0,"month":0,"day":0} | NULL
      mysql      | time         | {"years":0,"months":0,"days":0,"hours":8,"minutes":1,"seconds":2,"nanos":0} | 08:01:02
      sqlserver  | time         | {"hour":8,"minute":1,"second":59,"nanos":999999900} | 08:02:00
      sqlserver  | timestamptz  | {"year":2024,"month":2,"day":29,"hour":8,"minute":0,"second":0,"nanos":0,"offsetSeconds":-1800} | 2024-02-29 08:30:00+00
      """)
  void withoutASchemaTheColumnAndConnectorDo(
      String connector, String type, String json, String expected) throws Exception {
    assertThat(convert(null, null, connector, type, json)).isEqualTo(expected);
  }

  @Test
  void decimalStringsWithoutASchemaAreNeverGuessed() throws Exception {
    String type = "numeric(" + ((10 << 16) + 2 + 4) + ")";
    assertThat(convert(Decimals.TEXT, null, "", type, "\"1234\"")).isEqualTo("1234.00");
    assertThat(convert(Decimals.BASE64, null, "", type, "\"1234\"")).isEqualTo("-26588.24");
    assertThatThrownBy(() -> convert(null, null, "", type, "\"1234\""))
        .hasMessageContaining("source.debezium.decimals");
    assertThatThrownBy(() -> convert(Decimals.BASE64, null, "", "numeric", "\"AQ==\""))
        .hasMessageContaining("no scale");
    assertThatThrownBy(() -> convert(Decimals.BASE64, null, "", "int8", "\"1234\""))
        .hasMessageContaining("digits or as base64");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      oracle     | timestamp    | 172022400000000                  | year 7421 or, in a finer unit, in 1975
      sqlserver  | timestamp(6) | 172022400000000000               | year 7421 or, in a finer unit, in 1975
      sqlserver  | timestamp(6) | 13046400000000000                | year 2383 or, in a finer unit, in 1970
      postgresql | timestamp(6) | 1717000000123456200              | no year from 1 to 9999
      postgresql | bool         | 2                                | is not a boolean
      postgresql | bytea        | "00ff"                           | hex or as base64; set source.debezium.binary
      postgresql | bytea        | "ff"                             | hex or as base64; set source.debezium.binary
      postgresql | bytea        | "-_8="                           | is not base64; set source.debezium.binary
      mysql      | date         | {"year":2024,"month":0,"day":0}  | does not exist
      postgresql | date         | {"year":2024,"month":"2"}        | is not an object that Debezium writes
      postgresql | time         | {"hour":1,"minute":60,"second":0,"nanos":0} | does not exist
      """)
  void whatCannotBeToldWithoutASchemaIsRejected(
      String connector, String type, String json, String reason) {
    assertThatThrownBy(() -> convert(null, null, connector, type, json))
        .hasMessageContaining(reason);
  }

  @ParameterizedTest
  @CsvSource({"BASE64, +/8=", "BASE64_URL_SAFE, -_8=", "HEX, fbff"})
  void binarySettingReadsStringsAndLeavesBytesToTheirSchema(Binary mode, String text)
      throws Exception {
    Debezium settings = new Debezium(null, mode);
    String json = '"' + text + '"';
    assertThat(read(settings, null, "", "bytea", json)).isEqualTo("\\xfbff");
    assertThat(read(settings, field("string", false), "", "bytea", json)).isEqualTo("\\xfbff");
    assertThat(read(settings, field("bytes", false), "", "bytea", "\"+/8=\"")).isEqualTo("\\xfbff");
    assertThatThrownBy(() -> convert(null, field("string", false), "", "bytea", json))
        .hasMessageContaining("source.debezium.binary");
  }

  @Test
  void unchangedToastArrayMayHaveAnElementForEachByte() throws Exception {
    IntFunction<String> base64 = b -> Base64.getEncoder().encodeToString(new byte[] {(byte) b});
    for (IntFunction<String> element :
        List.<IntFunction<String>>of(
            b -> b + ".0",
            b -> "\"" + b + ".00\"",
            b -> '"' + base64.apply(b) + '"',
            b -> "{\"scale\":0,\"value\":\"" + base64.apply(b) + "\"}")) {
      String array = "__debezium_unavailable_value".chars().mapToObj(element).toList().toString();
      assertThat(convert(null, null, "postgresql", "numeric[]", array)).isEqualTo("UNAVAILABLE");
    }
    String other = "__debezium_unavailable_valuf".chars().boxed().toList().toString();
    assertThat(convert(null, null, "postgresql", "int4[]", other)).endsWith(",117,102}");
  }

  @Test
  void yearIsNotTakenForDays() {
    assertThatThrownBy(
            () -> convert(null, field("int32 time.Year", false), "mysql", "date", "2024"))
        .hasMessageContaining("1980 to 2200");
  }

  @Test
  void onlyMysqlGivesTheWidthOfABitVarying() throws Exception {
    DebeziumField bits = field("bytes data.Bits length=10", false);
    assertThat(convert(null, bits, "mysql", "varbit", "\"BQA=\"")).isEqualTo("0000000101");
    assertThat(convert(null, bits, "mysql", "bytea", "\"BQA=\"")).isEqualTo("\\x0005");
    assertThat(convert(null, bits, "postgresql", "varbit", "\"BQ==\"")).isEqualTo("101");
  }

  @Test
  void stringThatMayBeBase64IsNotGuessedForAnyColumnOfNumbers() throws Exception {
    for (String type : List.of("int4", "int8", "float8", "money")) {
      assertThatThrownBy(() -> convert(null, null, "", type, "\"1234\""))
          .hasMessageContaining("source.debezium.decimals");
      assertThat(convert(Decimals.TEXT, null, "", type, "\"1234\"")).startsWith("1234");
    }
    assertThatThrownBy(() -> convert(Decimals.BASE64, null, "", "float8", "\"1234\""))
        .hasMessageContaining("no scale");
    assertThat(convert(Decimals.BASE64, null, "", "int8", "\"AQA=\"")).isEqualTo("256");
    assertThat(convert(Decimals.BASE64, null, "", "float8", "\"Infinity\"")).isEqualTo("Infinity");
  }

  @Test
  void implausibleYearIsRejected() {
    assertThatThrownBy(() -> convert(null, null, "mysql", "timestamp", "1709210096789012"))
        .hasMessageContaining("precision");
  }

  @Test
  void unchangedToastIsAbsentInEveryTypedForm() throws Exception {
    String text = "__debezium_unavailable_value";
    String base64 = "\"X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==\"";
    String map = JSON.writeValueAsString(Map.of(text, text));
    for (List<String> form :
        List.of(
            List.of("jsonb", '"' + text + '"'),
            List.of("bytea", base64),
            List.of("bytea[]", "[" + base64 + "]"),
            List.of("bytea[]", "[\"" + HexFormat.of().formatHex(text.getBytes(UTF_8)) + "\"]"),
            List.of("text[]", "[ \"" + text + "\" ]"),
            List.of("int4[]", Arrays.toString(text.getBytes(UTF_8))),
            List.of("uuid[]", "[\"" + UUID.nameUUIDFromBytes(text.getBytes(UTF_8)) + "\"]"),
            List.of("hstore", map),
            List.of("hstore", JSON.writeValueAsString(map)))) {
      assertThat(convert(null, null, "postgresql", form.get(0), form.get(1)))
          .isEqualTo("UNAVAILABLE");
    }
    assertThat(convert(null, null, "postgresql", "text", '"' + text + "s\"")).isEqualTo(text + "s");
  }

  private static DebeziumField field(String schema, boolean array) {
    String[] words = schema.split("[ =]", -1);
    var node = JSON.createObjectNode().put("type", words[0]);
    if (words.length > 1) {
      node.put(
          "name",
          ("io.debezium." + words[1])
              .replace("io.debezium.connect", "org.apache.kafka.connect.data"));
    }
    if (words.length > 2) {
      node.putObject("parameters").put(words[2], words[3]);
    }
    return DebeziumField.of(
        array ? JSON.createObjectNode().put("type", "array").set("items", node) : node);
  }

  private static ColumnType type(String declared) {
    String[] parts = declared.split("[()]", -1);
    ColumnType element = declared.endsWith("[]") ? type(declared.replace("[]", "")) : null;
    int modifier = parts.length > 1 ? Integer.parseInt(parts[1]) : -1;
    return new ColumnType(
        parts[0], !declared.equals("hstore"), parts[0], declared, modifier, element, List.of());
  }

  /** The stored form, or else the outcome's name. */
  private static String convert(
      Decimals decimals, DebeziumField field, String connector, String declared, String json)
      throws Exception {
    return read(new Debezium(decimals, null), field, connector, declared, json);
  }

  private static String read(
      Debezium settings, DebeziumField field, String connector, String declared, String json)
      throws Exception {
    ColumnType type = type(declared);
    Converter converter =
        Converters.of(
            type, new ParseOptions(ZoneId.of("Asia/Shanghai"), List.of(), false, "UTF8", 90400));
    Bytes out = new Bytes();
    ValueEncoding.Stored outcome =
        new DebeziumValues(settings)
            .convert(
                field,
                connector,
                new TargetColumn(type, converter),
                DebeziumValue.of(JSON.readTree(json)),
                out);
    return outcome == ValueEncoding.Stored.VALUE ? out.toString() : outcome.name();
  }
}
