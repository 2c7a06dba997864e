package dev.plumline.schema.types;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.decode.Decoding;
import dev.plumline.decode.DecodingTest;
import dev.plumline.decode.Formats;
import dev.plumline.format.Dialect;
import dev.plumline.message.BadRecordException;
import dev.plumline.schema.SourceShape;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The chains hold PostgreSQL's and MariaDB's tables against Debezium. This has the rest. */
class TypeTableTest extends DecodingTest {
  private static Dialect dialect(String format) {
    var source = files(format, T, "name: t").plan.job().source();
    return Formats.of(source).dialect().apply(source);
  }

  private static SourceShape shape(Dialect dialect, String message) throws BadRecordException {
    dialect.read(null, Decoding.json(message));
    return dialect.shape();
  }

  private static String canal(String types, String row) {
    return "{'type':'INSERT','pkNames':['id'],'mysqlType':{%s},'data':[{%s}]}"
        .formatted(types, row);
  }

  private static String debezium(String connector, String fields, String row) {
    return "{'schema':{'fields':[{'field':'after','fields':[%s]}]},'payload':{'op':'c','source':{'connector':'%s'},'after':{%s}}}"
        .formatted(fields, connector, row);
  }

  /** The message's one field gets this type, which the catalog spells alike and takes the value. */
  private static void assertTaken(String format, String message, String type, String stored)
      throws BadRecordException {
    assertThat(shape(dialect(format), message).fields().get(0).type()).isEqualTo(type);
    Decoding t = files(format, "CREATE TABLE t (v " + type + ")", "name: t, mode: copy");
    assertThat(t.plan.feeds().get(0).target().columns().get(0).type().declared()).isEqualTo(type);
    assertThat(t.read(message)).containsExactly("t: v=" + stored);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          tinyint(1)                | -7                   | smallint                    | -7
          int(10) unsigned zerofill | 4294967295           | bigint                      | 4294967295
          BIGINT(20) UNSIGNED       | 18446744073709551615 | numeric(20,0)               | 18446744073709551615
          decimal                   | 1.25                 | numeric                     | 1.25
          float(7,4)                | 1.5                  | real                        | 1.5
          bit(1)                    | 1                    | boolean                     | true
          bit(10)                   | 5                    | bit(10)                     | 0000000101
          year(4)                   | 0000                 | smallint                    | 0
          time(3)                   | -838:59:59.000       | interval                    | -838:59:59
          date                      | 0000-00-00           | date                        | NULL
          datetime                  | 2024-02-29 12:00:00  | timestamp without time zone | 2024-02-29 12:00:00
          char(0)                   | ""                   | text                        | ""
          varchar                   | any                  | text                        | any
          enum(`a(1)`,`b unsigned`) | 2                    | text                        | b unsigned
          set(`x`,`y`,`z`)          | 5                    | text                        | x,z
          json                      | [1]                  | jsonb                       | [1]
          geometry                  | ÿa                   | bytea                       | \\xff61
          """)
  void canalsTypesTakeCanalsValues(String mysql, String value, String type, String stored)
      throws BadRecordException {
    assertTaken("canal-json", canal("'v':'" + mysql + "'", "'v':'" + value + "'"), type, stored);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          sqlserver  | bit                         | 1          |      | boolean |                      | true                         | boolean                        | true
          sqlserver  | tinyint                     | 3          | 0    | int16   |                      | 255                          | smallint                       | 255
          sqlserver  | int identity                | 10         | 0    | int32   |                      | 7                            | integer                        | 7
          sqlserver  | money                       | 19         | 4    | string  |                      | '-922337203685477.5808'      | numeric(19,4)                  | -922337203685477.5808
          sqlserver  | float                       | 53         |      | double  |                      | 0.1                          | double precision               | 0.1
          sqlserver  | nvarchar                    | 9          |      | string  |                      | 'a'                          | character varying(9)           | a
          sqlserver  | nvarchar                    | 2147483647 |      | string  |                      | 'a'                          | text                           | a
          sqlserver  | datetime                    | 23         | 3    | int64   | time.Timestamp       | 3                            | timestamp(3) without time zone | 1970-01-01 00:00:00.003
          sqlserver  | datetime2                   | 27         | 7    | int64   | time.NanoTimestamp   | 1000001100                   | timestamp(6) without time zone | 1970-01-01 00:00:01.000001
          sqlserver  | datetimeoffset              | 26         | 0    | string  | time.ZonedTimestamp  | '2024-02-29T12:00:00+01:00'  | timestamp(0) with time zone    | 2024-02-29 11:00:00+00
          sqlserver  | time                        | 16         | 7    | int64   | time.NanoTime        | 1000000000                   | time(6) without time zone      | 00:00:01
          sqlserver  | timestamp                   | 8          |      | bytes   |                      | 'AP8='                       | bytea                          | \\x00ff
          sqlserver  | uniqueidentifier            | 36         |      | string  |                      | '9A3E5C10-7D42-4B8F-A6C1-2F0E8D7B6A59' | uuid                 | 9a3e5c10-7d42-4b8f-a6c1-2f0e8d7b6a59
          sqlserver  | smallint                    | 5          | 0    | int16   |                      | -32768                       | smallint                       | -32768
          sqlserver  | bigint                      | 19         | 0    | int64   |                      | 9223372036854775807          | bigint                         | 9223372036854775807
          sqlserver  | numeric() identity          | 18         | 0    | string  |                      | '7'                          | numeric(18,0)                  | 7
          sqlserver  | smallmoney                  | 10         | 4    | string  |                      | '214748.3647'                | numeric(10,4)                  | 214748.3647
          sqlserver  | real                        | 24         |      | float   |                      | 0.1                          | real                           | 0.1
          sqlserver  | nchar                       | 1          |      | string  |                      | 'é'                          | character(1)                   | é
          sqlserver  | ntext                       | 1073741823 |      | string  |                      | 'a'                          | text                           | a
          sqlserver  | xml                         | 2147483647 |      | string  | data.Xml             | '<a/>'                       | text                           | <a/>
          sqlserver  | date                        | 10         | 0    | int32   | time.Date            | -719162                      | date                           | 0001-01-01
          sqlserver  | smalldatetime               | 16         | 0    | int64   | time.Timestamp       | 60000                        | timestamp(0) without time zone | 1970-01-01 00:01:00
          sqlserver  | time                        | 12         | 3    | int32   | time.Time            | 1001                         | time(3) without time zone      | 00:00:01.001
          sqlserver  | varbinary                   | 2147483647 |      | bytes   |                      | 'AP8='                       | bytea                          | \\x00ff
          sqlserver  | image                       | 2147483647 |      | bytes   |                      | 'AP8='                       | bytea                          | \\x00ff
          oracle     | NUMBER                      | 2          | 0    | int8    |                      | -99                          | smallint                       | -99
          oracle     | NUMBER                      | 9          | 0    | int32   |                      | 999999999                    | integer                        | 999999999
          oracle     | NUMBER                      | 18         | 0    | int64   |                      | 999999999999999999           | bigint                         | 999999999999999999
          oracle     | BINARY_FLOAT                | 4          |      | float   |                      | 0.1                          | real                           | 0.1
          oracle     | BINARY_DOUBLE               | 8          |      | double  |                      | 1e-300                       | double precision               | 1e-300
          oracle     | NCHAR                       | 1          |      | string  |                      | 'é'                          | character(1)                   | é
          oracle     | NVARCHAR2                   | 5          |      | string  |                      | 'é'                          | character varying(5)           | é
          oracle     | CLOB                        | 4000       |      | string  |                      | 'a'                          | text                           | a
          oracle     | ROWID                       | 1          |      | string  |                      | 'AAAR3sAAEAAAACXAAA'         | text                           | AAAR3sAAEAAAACXAAA
          oracle     | XMLTYPE                     | 2000       |      | string  | data.Xml             | '<a/>'                       | text                           | <a/>
          oracle     | RAW                         | 16         |      | bytes   |                      | 'AP8='                       | bytea                          | \\x00ff
          oracle     | BLOB                        | 4000       |      | bytes   |                      | 'AP8='                       | bytea                          | \\x00ff
          oracle     | TIMESTAMP(6) WITH TIME ZONE | 6          |      | string  | time.ZonedTimestamp  | '2024-02-29T12:00:00.5-11:00' | timestamp(6) with time zone   | 2024-02-29 23:00:00.5+00
          oracle     | INTERVAL YEAR(2) TO MONTH   | 2          |      | string  | time.Interval        | 'P-3Y-6M0DT0H0M0S'           | interval                       | -3 years -6 mons
          oracle     | BOOLEAN                     |            |      | boolean |                      | true                         | boolean                        | true
          oracle     | JSON                        |            |      | string  | data.Json            | '[1]'                        | jsonb                          | [1]
          oracle     | NUMBER                      | 4          | 0    | int16   |                      | 9999                         | smallint                       | 9999
          oracle     | NUMBER                      | 8          | -2   | int64   |                      | 9999999900                   | bigint                         | 9999999900
          oracle     | NUMBER                      | 38         | 0    | string  |                      | '7'                          | numeric(38,0)                  | 7
          oracle     | NUMBER                      | 2          | 5    | string  |                      | '0.00012'                    | numeric(5,5)                   | 0.00012
          oracle     | NUMBER                      | 38         | -127 | struct  | data.VariableScaleDecimal | {'scale':1,'value':'Dw=='} | numeric                     | 1.5
          oracle     | NUMBER                      | 0          |      | struct  | data.VariableScaleDecimal | {'scale':1,'value':'Dw=='} | numeric                     | 1.5
          oracle     | FLOAT                       | 126        |      | struct  | data.VariableScaleDecimal | {'scale':1,'value':'Dw=='} | numeric                     | 1.5
          oracle     | VARCHAR2                    | 20         |      | string  |                      | 'a'                          | character varying(20)          | a
          oracle     | DATE                        | 7          |      | int64   | time.Timestamp       | 1000                         | timestamp(0) without time zone | 1970-01-01 00:00:01
          oracle     | TIMESTAMP(9)                | 11         | 9    | int64   | time.NanoTimestamp   | 1000                         | timestamp(6) without time zone | 1970-01-01 00:00:00.000001
          oracle     | TIMESTAMP(3) WITH LOCAL TIME ZONE | 11   | 3    | string  | time.ZonedTimestamp  | '2024-02-29T12:00:00Z'       | timestamp(3) with time zone    | 2024-02-29 12:00:00+00
          oracle     | INTERVAL DAY(2) TO SECOND(6) | 2         | 6    | int64   | time.MicroDuration   | 1000000                      | interval                       | 00:00:01
          oracle     | LONG RAW                    | 0          |      | bytes   |                      | 'AP8='                       | bytea                          | \\x00ff
          mysql      | BIGINT UNSIGNED             | 20         |      | int64   |                      | -1                           | numeric(20,0)                  | 18446744073709551615
          mysql      | BOOLEAN                     |            |      | boolean |                      | true                         | boolean                        | true
          postgresql | GEOMETRY                    | 2147483647 | 0    | struct  | data.geometry.Geometry | {'wkb':'AP8=','srid':4326} | bytea                          | \\x00ff
          postgresql | VECTOR                      | 2147483647 | 0    | array   | data.DoubleVector    | [1.5,2]                      | real[]                         | {1.5,2}
          postgresql | NUMERIC                     | 3          | -2   | string  |                      | '1200'                       | numeric                        | 1200
          postgresql | int); DROP TABLE t; --      | 1          | 0    | string  |                      | '1'                          | text                           | 1
          postgresql | INTERVAL                    | 2147483647 | 0    | string  | data.Enum            | 'daily'                      | text                           | daily
          db2        | DECFLOAT                    | 34         |      | double  |                      | 1.5                          | double precision               | 1.5
          """)
  void propagatedTypesTakeDebeziumsValues(
      String connector,
      String source,
      String length,
      String scale,
      String written,
      String logical,
      String value,
      String type,
      String stored)
      throws BadRecordException {
    String parameters =
        ("'#type':'"
                + source
                + "'"
                + (length == null ? "" : ",'#length':'" + length + "'")
                + (scale == null ? "" : ",'#scale':'" + scale + "'"))
            .replace("#", "__debezium.source.column.");
    String field =
        "{'field':'v','type':'%s','name':'%s','parameters':{%s}}"
            .formatted(written, logical == null ? "" : "io.debezium." + logical, parameters);
    assertTaken("debezium-json", debezium(connector, field, "'v':" + value), type, stored);
  }

  @Test
  void shapeIsTheSameInstanceUntilTheDescriptionChanges() throws BadRecordException {
    for (List<String> messages :
        List.of(
            List.of(
                "canal-json",
                canal("'b':'int','a':'what'", "'a':'1'"),
                canal("'b':'bigint'", "'b':'1'"),
                canal("", "")),
            List.of(
                "debezium-json",
                debezium("mysql", "{'field':'b','type':'int32'},{'field':'a','type':'what'}", ""),
                debezium("mysql", "{'field':'b','type':'int64','optional':true}", ""),
                "{'op':'c','after':{'b':1}}"))) {
      Dialect dialect = dialect(messages.get(0));
      SourceShape first = shape(dialect, messages.get(1));
      assertThat(first.fields())
          .containsExactly(
              new SourceShape.Field("b", "integer", false),
              new SourceShape.Field("a", null, false));
      assertThat(shape(dialect, messages.get(2)).fields())
          .containsExactly(
              new SourceShape.Field("b", "bigint", messages.get(0).equals("debezium-json")));
      assertThat(shape(dialect, messages.get(3))).isNull();
      assertThat(shape(dialect, messages.get(1))).isSameAs(first);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          debezium-json | {'schema':{},'payload':{'z':1,'a':2}} | {'op':'c','after':{}}                             | z a
          debezium-json |                                       | {'op':'c','after':{}}                             | ""
          json          | {'z':1,'a':2}                         | {}                                                | z a
          json          | plain                                 | {}                                                | ""
          canal-json    |                                       | {'type':'INSERT','data':[{}],'pkNames':['z','a']} | z a
          canal-json    |                                       | {'type':'INSERT','data':[{}],'pkNames':null}      | ""
          maxwell-json  |                                       | {'type':'insert','primary_key_columns':['z','a']} | z a
          maxwell-json  | {'table':'t','pk.z':1,'pk.a':2}       | {'type':'insert'}                                 | z a
          maxwell-json  | {'table':'t','_uuid':'x'}             | {'type':'insert'}                                 | ""
          ogg-json      |                                       | {'op_type':'I','primary_keys':['Z','A']}          | Z A
          """)
  void messageNamesItsKey(String format, String key, String value, String fields)
      throws BadRecordException {
    Dialect dialect = dialect(format);
    dialect.read(Decoding.json(key), Decoding.json(value));
    assertThat(String.join(" ", dialect.keyFields())).isEqualTo(fields);
  }
}
