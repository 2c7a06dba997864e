package dev.plumline.decode;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.testing.Postgres;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The fields {@code $position} and {@code $schema}. */
class PositionFieldTest {
  @RegisterExtension static final Postgres DATABASE = new Postgres();

  private static Decoding decoding(String format, String field) {
    return new Decoding(
        DATABASE,
        "CREATE TABLE t (at text)",
        Decoding.KAFKA + ", format: " + format,
        "name: t, mode: copy, fields: {at: " + field + "}");
  }

  /** Each message has a place for the major and the minor part of its position. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          debezium-json      | {'op':'c','after':{},'source':{'lsn':%d%018d}}
          debezium-json      | {'op':'c','after':{},'source':{'file':'bin.%06d','pos':%d,'row':0}}
          debezium-json      | {'op':'c','after':{},'source':{'commit_lsn':'1:%x:1','change_lsn':'1:1:%x'}}
          debezium-flat-json | {'__op':'c','__file':'bin.%06d','__pos':%d}
          maxwell-json       | {'type':'insert','data':{},'position':'bin.%06d:%d'}
          ogg-json           | {'op_type':'I','after':{},'pos':'%020d%018d'}
          """)
  void positionSortsBytewiseAsTheLogDoes(String format, String message) {
    Decoding t = decoding(format, "$position");
    Random random = new Random(Long.getLong("plumline.test.seed", 1));
    long[] parts =
        LongStream.generate(() -> 1 + random.nextLong(1L << random.nextInt(1, 56)))
            .distinct()
            .limit(20)
            .sorted()
            .toArray();

    List<String> rows =
        t.read(
            LongStream.of(parts)
                .boxed()
                .flatMap(
                    major ->
                        LongStream.of(parts).mapToObj(minor -> message.formatted(major, minor)))
                .toArray(String[]::new));

    assertThat(rows).isSorted().doesNotHaveDuplicates().allMatch(row -> row.startsWith("t: at="));
  }

  @Test
  void snapshotRowWithoutAPositionComesFirstAndAChangeWithoutOneIsRejected() {
    Decoding t = decoding("debezium-json", "$position");

    assertThat(
            t.read(
                "{'op':'r','after':{},'source':{'lsn':null}}",
                "{'op':'c','after':{},'source':{'lsn':7}}",
                "{'op':'r','after':{},'source':{'lsn':7}}"))
        .containsExactly("t: at=00", "t: at=010137", "t: at=010137");
    assertThat(t.reject("{'op':'c','after':{},'source':{}}").reason()).contains("$position");
  }

  @Test
  void sourceWithoutSchemasHasItsDatabaseAsItsSchema() {
    assertThat(
            decoding("debezium-json", "$schema")
                .read(
                    "{'op':'c','after':{},'source':{'db':'shop','schema':'eu'}}",
                    "{'op':'c','after':{},'source':{'db':'shop'}}"))
        .containsExactly("t: at=eu", "t: at=shop");
  }
}
