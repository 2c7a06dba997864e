package dev.plumline.format.parquet;

import static org.apache.parquet.column.ParquetProperties.WriterVersion.PARQUET_1_0;
import static org.apache.parquet.column.ParquetProperties.WriterVersion.PARQUET_2_0;
import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.change.FileShare;
import dev.plumline.message.Message;
import dev.plumline.testing.DuckDb;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.NanoTime;
import org.apache.parquet.io.api.Binary;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ParquetRowsTest {
  private static final String DUCK_TYPES =
      """
      SELECT (-128)::tinyint i8, 255::utinyint u8, 65535::usmallint u16, 4294967295::uinteger u32,
        18446744073709551615::ubigint u64, 0.1::float f, 'nan'::double d,
        -1.50::decimal(4,2) d32, 0.001::decimal(18,3) d64, -1.5::decimal(38,10) wide,
        '0044-03-15 (BC)'::date AS day, 'infinity'::date never, '23:59:59.999999'::time t,
        '1969-12-31 23:59:59.999'::timestamp_ms ms, '2026-03-01 10:00:00.1234567'::timestamp_ns ns,
        '2026-03-01 10:00:00+02'::timestamptz tz, '-infinity'::timestamp dawn,
        interval '14 months 3 days 1.5 seconds' iv, '00112233-4455-6677-8899-aabbccddeeff'::uuid u,
        '{"a": [1]}'::json j, '\\x00\\xFF'::blob b, ['a', NULL] l, [[1], [], NULL] ll,
        {x: 1, y: [{z: NULL::int}]} s, map {1: 'one', 2: NULL} m""";

  @TempDir Path folder;

  @Test
  void logicalTypesAreReadAsDuckDbWritesThem() throws Exception {
    assertThat(ParquetFiles.rows(duck(DUCK_TYPES, "")))
        .containsExactly(
            "{'i8':-128,'u8':255,'u16':65535,'u32':4294967295,'u64':18446744073709551615,"
                + "'f':0.1,'d':'NaN','d32':-1.50,'d64':0.001,'wide':-1.5000000000,"
                + "'day':'0044-03-15 BC','never':'infinity','t':'23:59:59.999999',"
                + "'ms':'1969-12-31T23:59:59.999','ns':'2026-03-01T10:00:00.123457',"
                + "'tz':'2026-03-01T08:00:00Z','dawn':'-infinity',"
                + "'iv':'14 mons 3 days 00:00:01.5','u':'00112233-4455-6677-8899-aabbccddeeff',"
                + "'j':{'a': [1]},'b':'\\\\x00ff','l':['a',null],'ll':[[1],[],null],"
                + "'s':{'x':1,'y':[{'z':null}]},'m':{'1':'one','2':null}}");
  }

  @Test
  void footerDescribesTheColumns() throws Exception {
    List<String> types = new ArrayList<>();
    ParquetFiles.read(
        duck(DUCK_TYPES, ""),
        FileShare.WHOLE,
        row -> ((Message.Typed) row).shape().fields().forEach(field -> types.add(field.type())));
    assertThat(String.join("; ", types).replace(" without time zone", ""))
        .isEqualTo(
            "smallint; smallint; integer; bigint; numeric(20,0); real; double precision; "
                + "numeric(4,2); numeric(18,3); numeric(38,10); date; date; time; timestamp; "
                + "timestamp; timestamp with time zone; timestamp; interval; uuid; jsonb; bytea; "
                + "text[]; jsonb; jsonb; jsonb");
  }

  @Test
  void typesOfOlderWritersAreRead() throws IOException {
    assertThat(
            rows(
                """
                required int96 at; required fixed_len_byte_array(2) half (FLOAT16);
                required binary price (DECIMAL(5,2)); required int32 t (TIME_MILLIS);
                required int64 seen (TIMESTAMP_MILLIS); required binary e (ENUM);
                required binary unmarked;""",
                row ->
                    row.append("at", new NanoTime(2_440_587, 86_399_999_999_000L))
                        .append("half", hex("00be"))
                        .append("price", hex("ff38"))
                        .append("t", 1500)
                        .append("seen", -1L)
                        .append("e", "RED")
                        .append("unmarked", "C:\\浙")))
        .containsExactly(
            "{'at':'1969-12-31T23:59:59.999999-00:00','half':-1.5,'price':-2.00,'t':'00:00:01.5',"
                + "'seen':'1969-12-31T23:59:59.999Z','e':'RED','unmarked':'C:\\\\浙'}");
  }

  @Test
  void listsAndMapsAreReadInTheirOldLayouts() throws IOException {
    assertThat(
            rows(
                """
                repeated int32 bare;
                optional group two (LIST) { repeated int32 element; }
                optional group avro (LIST) { repeated group array { required int32 n; } }
                optional group t (LIST) { repeated group t_tuple { required int32 n; } }
                optional group hive (LIST) { repeated group bag { optional int32 array_element; } }
                optional group m (MAP_KEY_VALUE) {
                  repeated group map { required binary k (UTF8); optional int32 v; } }""",
                row -> {
                  row.append("bare", 1).append("bare", 2);
                  row.addGroup("two").append("element", 3).append("element", 4);
                  row.addGroup("avro").addGroup("array").append("n", 5);
                  row.addGroup("t").addGroup("t_tuple").append("n", 6);
                  Group hive = row.addGroup("hive");
                  hive.addGroup("bag");
                  hive.addGroup("bag").append("array_element", 7);
                  row.addGroup("m").addGroup("map").append("k", "a").append("v", 8);
                },
                row -> row.addGroup("two")))
        .containsExactly(
            "{'bare':[1,2],'two':[3,4],'avro':[{'n':5}],'t':[{'n':6}],'hive':[null,7],'m':{'a':8}}",
            "{'bare':[],'two':[],'avro':null,'t':null,'hive':null,'m':null}");
  }

  @ParameterizedTest
  @CsvSource({
    "uncompressed, V1",
    "snappy, V2",
    "gzip, V1",
    "zstd, V2",
    "lz4_raw, V1",
    "brotli, V2"
  })
  void sharesGiveEachRowOnceUnderItsNumberInTheFile(String codec, String version) throws Exception {
    byte[] file =
        duck(
            "SELECT range n, 'v' || range AS v FROM range(1, 10001)",
            ", ROW_GROUP_SIZE 2048, COMPRESSION %s, PARQUET_VERSION %s".formatted(codec, version));
    for (int count : new int[] {2, 7}) {
      List<String> rows = new ArrayList<>();
      int sharesWithRows = 0;
      for (int index = 0; index < count; index++) {
        int before = rows.size();
        ParquetFiles.read(
            file,
            new FileShare(index, count),
            row -> rows.add(row.place().origin() + ((Message.Typed) row).row().text()));
        sharesWithRows += rows.size() > before ? 1 : 0;
      }
      assertThat(sharesWithRows).isEqualTo(Math.min(count, 5));
      assertThat(rows)
          .isEqualTo(
              IntStream.rangeClosed(1, 10_000)
                  .mapToObj(n -> "in.parquet:" + n + "{\"n\":" + n + ",\"v\":\"v" + n + "\"}")
                  .toList());
    }
  }

  @Test
  void rowThatCannotBeReadCostsOnlyItself() throws IOException {
    Binary huge = Binary.fromConstantByteArray(new byte[Message.MAX_BYTES + 1]);
    assertThat(
            rows(
                "required int32 n; repeated binary s (UTF8); required int32 last;",
                row -> row.append("n", 1).append("s", hex("ff")).append("last", 1),
                row -> row.append("n", 2).append("s", huge).append("s", "x").append("last", 2),
                row -> row.append("n", 3).append("s", "y").append("last", 3)))
        .containsExactly(
            "field \"s\" has a string that is not valid UTF-8: {'n':1,'s':['\uFFFD'],'last':1}",
            "the record has a value larger than the limit of 16 MiB: {'n':2,'s':[",
            "{'n':3,'s':['y'],'last':3}");
  }

  /** Both versions of pages must give the same. */
  @SafeVarargs
  private List<String> rows(String fields, Consumer<Group>... rows) throws IOException {
    Path file = folder.resolve("in.parquet");
    ParquetFiles.write(file, PARQUET_1_0, fields, List.of(rows));
    List<String> read = ParquetFiles.rows(Files.readAllBytes(file));
    ParquetFiles.write(file, PARQUET_2_0, fields, List.of(rows));
    assertThat(ParquetFiles.rows(Files.readAllBytes(file))).isEqualTo(read);
    return read;
  }

  private byte[] duck(String query, String options) throws Exception {
    Path file = folder.resolve("in.parquet");
    DuckDb.run("COPY (%s) TO '%s' (FORMAT parquet%s)".formatted(query, file, options));
    return Files.readAllBytes(file);
  }

  private static Binary hex(String digits) {
    return Binary.fromConstantByteArray(HexFormat.of().parseHex(digits));
  }
}
