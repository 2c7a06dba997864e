package dev.plumline.jobfile;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.plumline.config.ExportSpec;
import dev.plumline.config.JobSpec;
import dev.plumline.config.Login;
import dev.plumline.config.Secret;
import dev.plumline.config.SetupException;
import dev.plumline.config.SourceSpec;
import dev.plumline.config.TableSpec;
import dev.plumline.config.TargetSpec;
import dev.plumline.config.Variables;
import dev.plumline.jobfile.sections.JobSection;
import dev.plumline.jobfile.syntax.Option;
import dev.plumline.source.file.FileInput;
import dev.plumline.source.kafka.KafkaInput;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JobFileTest {
  private static final String SOURCE = "source: {path: in.jsonl}\n";
  private static final String TARGET = "target: {url: embedded}\n";
  private static final String TABLES = "tables: {name: t}\n";
  private static final String MINIMAL = SOURCE + TARGET + TABLES;

  private static JobSpec parse(String text, Map<String, String> environment) {
    return JobFile.parse(text, "/jobs/orders.yaml", Map.of(), environment).job();
  }

  private static JobSpec parse(String text) {
    return parse(text, Map.of());
  }

  /** The minimal job, with its first line replacing the section of the same name. */
  private static String with(String line) {
    String key = line.substring(0, line.indexOf(':') + 1);
    return line
        + "\n"
        + MINIMAL.lines().filter(other -> !other.startsWith(key)).collect(joining("\n"));
  }

  @Test
  void fillsInDefaults() {
    JobSpec job = parse(MINIMAL);
    assertThat(job.name()).isEqualTo("orders");
    assertThat(job.source())
        .isEqualTo(
            new SourceSpec(
                new FileInput(List.of("/jobs/in.jsonl"), null, "UTF-8"),
                "json",
                false,
                false,
                ZoneId.of("UTC"),
                List.of(),
                new SourceSpec.Csv(null, null, null, true, "", false, 0, List.of()),
                new SourceSpec.Debezium(null, null),
                null));
    assertThat(job.target())
        .isEqualTo(
            new TargetSpec(
                new Login(Secret.literal("embedded"), null, null),
                "plumline",
                Duration.ofHours(1),
                List.of(),
                List.of(),
                List.of(),
                List.of(),
                null));
    assertThat(job.batch()).isEqualTo(new JobSpec.Batch(100_000, 64 << 20, Duration.ofSeconds(5)));
    assertThat(job.stateTtl()).isEqualTo(Duration.ofDays(7));
    assertThat(job.errors()).isEqualTo(new JobSpec.ErrorLimit(null, null, Duration.ofHours(1)));
    assertThat(job.tables())
        .containsExactly(
            new TableSpec(
                "t",
                null,
                TableSpec.Mode.MERGE,
                List.of(),
                List.of(),
                TableSpec.Nulls.SKIP,
                Map.of(),
                TableSpec.StoredRows.OVERWRITE,
                TableSpec.OnDelete.REMOVE,
                null,
                List.of(),
                Map.of(),
                Map.of(),
                Map.of(),
                TableSpec.UnknownFields.WARN,
                true,
                Set.of(),
                null,
                null,
                TableSpec.Share.ALONE));
  }

  @Test
  void readsKafkaCdcWithExport() {
    JobSpec job =
        parse(
            TARGET
                + """
        source:
          type: kafka
          format: debezium-json
          time-zone: Europe/Oslo
          bootstrap-servers: [a:9092, b:9092]
          topics: orders
          start: 2026-01-31 08:00:00
          stop: latest
          properties: {sasl: {mechanism: PLAIN}}
        state: {ttl: never}
        flink: {s3: {path.style: {access: true}}, a.list: [x, y]}
        tables:
          - {name: t, order-by: log-position, export: {path: s3://bucket/t}}
        """);
    assertThat(job.source().input())
        .isEqualTo(
            new KafkaInput(
                "a:9092,b:9092",
                List.of("orders"),
                null,
                KafkaInput.StartAt.TIMESTAMP,
                Instant.parse("2026-01-31T07:00:00Z"),
                true,
                Map.of("sasl.mechanism", Secret.literal("PLAIN"))));
    assertThat(job.stateTtl()).isNull();
    assertThat(job.flink())
        .isEqualTo(
            Map.of(
                "s3.path.style.access", Secret.literal("true"), "a.list", Secret.literal("x;y")));
    assertThat(job.tables().get(0).nulls()).isEqualTo(TableSpec.Nulls.OVERWRITE);
    assertThat(job.tables().get(0).export())
        .isEqualTo(
            new ExportSpec(
                "s3://bucket/t",
                "",
                null,
                List.of(),
                ExportSpec.Rows.MERGED,
                ExportSpec.Format.JSON,
                true,
                ExportSpec.Compression.NONE,
                1,
                1 << 30,
                Duration.ofMinutes(1)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"0123", "no", "1.10", "0x1F", "1e3", "null", "2026-01-01", "12:30"})
  void keepsTheTextThatYamlWouldChange(String text) {
    JobSpec job =
        parse(
            "source: {path: a, format: csv, csv: {null-text: %1$s}}\ntarget: {url: u, password: %1$s}\ntables: {name: t, delete-when: {op: %1$s}}"
                .formatted(text));
    assertThat(job.target().login().password()).isEqualTo(Secret.literal(text));
    assertThat(job.source().csv().nullText()).isEqualTo(text);
    assertThat(job.tables().get(0).deleteWhen()).isEqualTo(Map.of("op", text));
  }

  @Test
  void variablesFillAnyValueAndCannotChangeTheStructure() {
    JobSpec job =
        parse(
            SOURCE
                + """
        target:
          url: embedded
          pre-sql: ${SQL} $${kept} $1 ${EMPTY:-fallback}
        batch:
          size: ${SIZE:-7}
        tables:
          - name: t
            maintain: ${MAINTAIN}
        """,
            Map.of("SQL", "a\nname: ${SIZE}", "MAINTAIN", "false", "EMPTY", ""));
    assertThat(job.target().preSql()).containsExactly("a\nname: ${SIZE} ${kept} $1 fallback");
    assertThat(job.batch().size()).isEqualTo(7);
    assertThat(job.tables().get(0).maintain()).isFalse();
  }

  @Test
  void secretsKeepTheirReferencesUntilRevealed() {
    Secret password =
        parse(with("target: {url: u, password: '$${a}${PATH}'}"), Map.of("PATH", "at load"))
            .target()
            .login()
            .password();
    assertThat(password).isEqualTo(new Secret("$${a}${PATH}", true));
    assertThat(password.reveal()).isEqualTo("${a}" + System.getenv("PATH"));
  }

  @Test
  void anyGivenVariableArrivesUnchanged() {
    Random random = new Random(1);
    for (int round = 0; round < 300; round++) {
      String value =
          random
              .ints(1 + random.nextInt(8), 0, 9)
              .mapToObj(i -> "${}\\a:-'\n".substring(i, i + 1))
              .collect(joining());
      JobSpec job =
          JobFile.parse(
                  with("trace-id: '<${v}>'"), "j.yaml", Map.of("v", value), Map.of("v", "loses"))
              .job();
      assertThat(job.traceId()).isEqualTo("<" + value + ">");
    }
  }

  @Test
  void splitsVariablesAsAShellWould() {
    assertThat(Variables.parse(List.of("-Da=1  -Db='x \"y\"'", "-Dc=\"it's\" -Dd= -De=k=$v")))
        .isEqualTo(Map.of("a", "1", "b", "x \"y\"", "c", "it's", "d", "", "e", "k=$v"));
    assertThatThrownBy(() -> Variables.parse(List.of("-Da=x hunter2")))
        .hasMessageContaining("Word 2")
        .hasMessageNotContaining("hunter2");
    assertThatThrownBy(() -> Variables.parse(List.of("-Da='x"))).hasMessageContaining("not closed");
  }

  @Test
  void resolvesPathsAgainstTheJobFile() {
    String text = with("source: {path: ['./in/*.gz', /data/a, 'oss://b/c']}");
    assertThat(
            ((FileInput)
                    JobFile.parse(text, "s3://bucket/jobs/j.yaml", Map.of(), Map.of())
                        .job()
                        .source()
                        .input())
                .paths())
        .containsExactly("s3://bucket/jobs/in/*.gz", "/data/a", "oss://b/c");
  }

  @Test
  void manyTablesShareSettingsThroughAnAnchor() {
    String tables =
        IntStream.range(0, 200)
            .mapToObj(i -> "  - {name: t" + i + ", <<: *first}\n")
            .collect(joining());
    JobSpec job = parse(SOURCE + TARGET + "tables:\n  - &first {name: t, key: id}\n" + tables);
    assertThat(job.tables()).hasSize(201).allMatch(table -> table.key().equals(List.of("id")));
  }

  @Test
  void readsFilesAsEditorsSaveThem(@TempDir Path directory) throws IOException {
    Path yaml =
        Files.writeString(directory.resolve("a b.yaml"), "\uFEFF" + MINIMAL.replace("\n", "\r\n"));
    Path json =
        Files.writeString(
            directory.resolve("a b.json"),
            "\uFEFF{\r\n\t\"source\": {\"path\": \".\\/in.jsonl\"},\r\n\t\"target\": {\"url\": \"embedded\"},\"tables\": [{\"name\": \"t\"}]}");
    JobSpec clean = JobFile.parse(MINIMAL, yaml.toString(), Map.of(), Map.of()).job();
    assertThat(JobFile.read(yaml.toString(), Map.of()).job()).isEqualTo(clean);
    assertThat(JobFile.read(json.toString(), Map.of()).job()).isEqualTo(clean);
    assertThat(JobFile.read("file://" + yaml, Map.of()).job().name()).isEqualTo("a b");

    Files.writeString(yaml, MINIMAL, UTF_16);
    assertThatThrownBy(() -> JobFile.read(yaml.toString(), Map.of()))
        .hasMessageContaining("save the job file as UTF-8");
    assertThatThrownBy(() -> JobFile.read(directory + "/none.yaml", Map.of()))
        .isInstanceOf(SetupException.class)
        .hasMessageContaining("none.yaml");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      tables: {name: t, orderby: v}             | tables.orderby: unknown setting; did you mean order-by?
      tables: {name: t, order by: v}            | tables.order by: unknown setting; did you mean order-by?
      tables: [{name: t, name: u}]              | tables[0].name: is also set on line 1
      tables: [{name: t}, {name: t}]            | named twice
      tables: [t]                               | write - name: TABLE
      tables: []                                | at least one table
      tables: {name: t, mode: upsert}           | "upsert" is not one of merge, keyless, copy, insert, export
      tables: {name: t, mode: copy, key: id}    | tables.key: applies only to mode: merge
      tables: {name: t, mode: export}           | needs an export section
      tables: {name: t, from: '*'}              | is not a regular expression
      tables: {name: t, fields: {a: $tabel}}    | $tabel is not one of $database
      tables: {name: t, order-by: log-position} | only to CDC formats
      tables: {name: t, export: {prefix: a}}    | tables.export.path: is missing
      tables: {name: t, export: {path: a, prefix: {b}}} | must be one value, not a map
      tables: {name: t, mode: export, export: {path: a, rows: merged}} | rows: only mode: merge merges
      tables: &a [*a]                           | alias inside its own anchor
      source: {path: a, topics: b}              | source.topics: does not apply to a file source
      source: {path: a, csv: {header: false}}   | applies only to source.format: csv
      source: {path: a, watch: 5}               | "5" is not a duration
      source: {path: a, time-zone: Mars}        | "Mars" is not a time zone
      source: {path: a, encoding: ansi}         | "ansi" is not an encoding
      source: {path: a, date-format: tt}        | "tt" is not a date pattern
      source: {path: a, date-format: dd/mm/yyyy} | write MM for the month
      tables: {name: t, date-formats: {a: 'hh:mm'}} | write HH for the hour
      source: {type: kafka, bootstrap-servers: b} | needs either topics or topic-pattern
      source: {type: kafka, bootstrap-servers: b, topics: t, start: 1700000000} | epoch milliseconds
      source: {type: jdbc, url: u, query: q, table: t} | not both
      target: {url: '${UNSET}'}                 | target.url: the variable UNSET is not set
      target: {url: '${a b}'}                   | write $${
      batch: {size: 0}                          | "0" is not a whole number from 1
      batch: {bytes: lots}                      | "lots" is not a size
      batch: {timeout: 1ms}                     | at least 10ms
      errors: {wait: 5}                         | "5" is not a duration
      errors: {fraction: 5}                     | "5" is not a fraction
      flink: {a.b: 1, a: {b: 2}}                | is also set
      name: ../up                               | no slash
      """)
  void namesTheLineTheSettingAndTheFix(String line, String message) {
    assertThatThrownBy(() -> parse(with(line)))
        .isInstanceOf(SetupException.class)
        .hasMessageStartingWith("/jobs/orders.yaml:1: ")
        .hasMessageContaining(message);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "password: hunter2: x",
        "password: *hunter2",
        "password: !hunter2",
        "password: !!hunter2",
        "password: &hunter2",
        "password: \"hunter2",
        "password: @hunter2",
        "password: {hunter2}",
        "password: [hunter2",
        "password:hunter2",
        "\tpassword: hunter2",
        "pasword: hunter2",
        "password: ${hunter2",
        "password: \"\\hunter2\"",
        "retry-for: ${SECRET}"
      })
  void errorsNeverShowAPassword(String line) {
    assertThatThrownBy(
            () ->
                parse(
                    SOURCE + TABLES + "target:\n  url: u\n  " + line + "\n",
                    Map.of("SECRET", "hunter2")))
        .isInstanceOf(SetupException.class)
        .hasNoCause()
        .hasMessageNotContaining("unter2");
  }

  @Test
  void errorsNeverShowAPasswordThatRanIntoAKey() {
    for (String line :
        List.of(
            "target: {url: u, password:hunter2}",
            "target: {url: u, password: a,hunter2}",
            "flink: {s3.secret-key: a,hunter2}")) {
      assertThatThrownBy(() -> parse(with(line)))
          .isInstanceOf(SetupException.class)
          .hasMessageNotContaining("hunter2");
    }
    assertThatThrownBy(
            () -> JobFile.parse("{\n\"password\": hunter2}", "j.json", Map.of(), Map.of()))
        .hasMessageStartingWith("j.json:2: not valid JSON")
        .hasMessageNotContaining("hunter2")
        .hasNoCause();
  }

  @Test
  void aDamagedFileIsOnlyEverASetupError() throws IOException {
    Random random = new Random(2);
    int refused = 0;
    for (String name : List.of("job.json", "setup.yaml")) {
      String text = Files.readString(Path.of("examples/datax", name));
      for (int round = 0; round < 600; round++) {
        int at = random.nextInt(text.length() - 9);
        String damaged =
            text.substring(0, at)
                + "{}[]\":,$*&!\t\n-0".charAt(random.nextInt(15))
                + text.substring(at + random.nextInt(9));
        try {
          JobFile.parse(damaged, name, Map.of(), Map.of());
        } catch (SetupException e) {
          assertThat(e).hasMessageStartingWith(name + ":");
          refused++;
        }
      }
    }
    assertThat(refused).isGreaterThan(600);
  }

  @Test
  void theManualListsEveryOptionWithItsDefault() throws IOException {
    Map<String, String> documented = new TreeMap<>();
    Pattern.compile("(?m)^\\| `([a-z.\\[\\]-]+)` \\| (`[^`]*`)?")
        .matcher(Files.readString(Path.of("docs/reference/job-file.md")))
        .results()
        .forEach(
            row ->
                documented.put(
                    row.group(1).replace("[]", ""), Objects.toString(row.group(2), "no value")));
    Map<String, String> declared = new TreeMap<>();
    for (Option<?> option : JobSection.options()) {
      String fallback = option.fallback();
      declared.put(
          option.path(),
          fallback == null ? "no value" : "`" + (fallback.isEmpty() ? "\"\"" : fallback) + "`");
    }
    assertThat(documented).containsExactlyInAnyOrderEntriesOf(declared);
  }
}
