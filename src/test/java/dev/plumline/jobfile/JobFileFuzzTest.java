package dev.plumline.jobfile;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.config.SetupException;
import dev.plumline.config.Variables;
import dev.plumline.testing.Fuzzer;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Whatever the text, it is a job or an error for the user. Nothing is connected to. */
class JobFileFuzzTest {
  private static final Pattern QUOTED_VALUE = Pattern.compile("(?<=[:,] \\[?\")[^\"]*+(?!\":)");

  static List<String> jobs() {
    return List.of(
        """
        name: "${name:-job}"
        source: {format: csv, path: ["in/*.csv"], watch: "1s", encoding: "GBK", time-zone: "+08:00",
          date-format: ["dd/MM/yy 'at' HH:mm[:ss]", "yyyyMMdd ppH:mm"], csv: {delimiter: ";", header: false, pick: ["1"], skip-rows: "1"}}
        target: {url: "postgres://u:p@db:5432/shop?a=b", password: "${day}", retry-for: "1h"}
        batch: {size: "1_000", bytes: "64mb"}
        errors: {fraction: "0.5", wait: "5m"}
        flink: {a: {b: [1, 2]}}
        tables:
          - &first {name: "ods.t", from: "a(b|c)*", fields: {a: "/b/0"}, export: {path: "s3://b/x", prefix: "{a}"}}
          - {<<: *first, name: u}
        """,
        """
        source: {type: kafka, format: debezium-json, bootstrap-servers: "b:1", topic-pattern: "a.*",
          start: "2026-01-31T08:00:00Z", properties: {a: [b]}, debezium: {binary: hex}}
        state: {ttl: "7d"}
        target: {url: embedded}
        tables: [{name: "t", order-by: log-position}]
        """,
        datax(
            """
            {"name": "txtfilereader", "parameter": {"path": ["in/$day.gz"], "compress": "gzip", "nullFormat": "",
              "column": [{"index": 0, "type": "date", "format": "YYYY-MM-dd hh"},
                {"value": "2026-01-31", "type": "date", "format": "yyyy-MM-dd"}]}}"""),
        datax(
            """
            {"name": "mysqlreader", "parameter": {"column": ["a", "b"], "where": "a > ${day};", "splitPk": "a",
              "connection": [{"jdbcUrl": ["jdbc:mysql://db:3306/s?serverTimezone=GMT%2B8"], "table": ["t_[00-15], u"]}]}}"""),
        datax(
            """
            {"name": "mysqlreader", "parameter": {"column": ["*"],
              "connection": {"url": "tcp(db:3306)/s?readTimeout=1m30.5s&parseTime=true", "table": {"db": "s", "name": "t"}}}}"""),
        datax(
            """
            {"name": "sqlserverreader", "parameter": {"querySql": ["SELECT 1"],
              "connection": {"url": "sqlserver://db:1433/i?database=s&encrypt=disable"}}}"""));
  }

  private static String datax(String reader) {
    return """
        {"job": {"setting": {"speed": {"channel": ${day}}, "errorLimit": {"percentage": 0.02}},
          "content": [{"reader": %s, "writer": {"name": "postgreswriter", "parameter": {
            "column": ["a", "b", "now() AS c"], "batchTimeout": "1.5s", "preSql": ["DELETE FROM @table"], "writeMode": "upsert",
            "upsertSql": "ON CONFLICT (a) DO UPDATE SET b = EXCLUDED.b",
            "connection": {"url": "postgres://db:5432/s?readTimeout=1m&sslmode=disable", "table": {"schema": "s", "name": "t"}}}}}]}}"""
        .formatted(reader);
  }

  @ParameterizedTest(name = "job {index}")
  @MethodSource("jobs")
  void spoiltFileIsAJobOrAClearError(String good) {
    String file = good.startsWith("{") ? "/job.json" : "/job.yaml";
    JobFile.parse(good, file, Map.of("day", "1"), Map.of());
    List<MatchResult> values = QUOTED_VALUE.matcher(good).results().toList();
    Fuzzer fuzzer = new Fuzzer();
    Map<String, String> faults = new TreeMap<>();
    int refused = 0;
    for (int round = 0; round < Fuzzer.rounds(500); round++) {
      MatchResult value = fuzzer.oneOf(values);
      int from = round % 3 == 0 ? 0 : value.start();
      int to = round % 3 == 0 ? good.length() : value.end();
      String part = good.substring(from, to);
      String spoilt = round % 50 == 0 ? fuzzer.stretch(part, 8000) : fuzzer.spoil(part);
      try {
        String option = round % 10 == 0 ? fuzzer.spoil("-Dday=1 -Dname='a b'") : "-Dday=1";
        JobFile.parse(
            good.substring(0, from) + spoilt + good.substring(to),
            file,
            Variables.parse(List.of(option)),
            Map.of());
      } catch (SetupException e) {
        refused++;
      } catch (RuntimeException | StackOverflowError e) {
        faults.putIfAbsent(Fuzzer.cause(e), Fuzzer.shown(spoilt));
      }
    }
    assertThat(faults).isEmpty();
    assertThat(refused).isGreaterThan(100);
  }
}
