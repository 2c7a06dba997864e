package dev.plumline.export;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.plumline.db.Sql;
import dev.plumline.schema.Plan;
import dev.plumline.testing.Postgres;
import dev.plumline.testing.Program;
import java.io.IOException;
import java.io.StringReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;

/** The SQL that {@code check} prints gives back the rows that were exported. */
class ReadBackTest {
  private static final String PREFIX = "ac%20me";
  private static final String[] TEXTS = {
    "plain",
    "",
    null,
    "say \"so\"",
    "it's",
    "back\\slash\\",
    "\\N",
    "\\.",
    "a\n\\.\nb",
    "two\nlines",
    "cr\r\nlf\r",
    "tab\t, comma",
    " padded ",
    "NULL",
    "浙江😀",
    "\1\2",
    "\\u0041"
  };

  @RegisterExtension final Postgres database = new Postgres();
  @TempDir Path out;

  static List<String> kinds() {
    return List.of(
        "format: json",
        "format: json, compression: gzip",
        "format: csv",
        "format: csv, compression: gzip");
  }

  @ParameterizedTest
  @MethodSource("kinds")
  void greenplumReadsAPrefixBack(String settings) throws Exception {
    assumeTrue(
        database.server().greenplum()
            && database.url().contains("//127.0.0.1:")
            && database.rows("SHOW is_superuser").equals(List.of("on")),
        "needs a superuser of a Greenplum on this machine");
    Plan plan = export(settings);
    String host = database.rows("SELECT min(hostname) FROM gp_segment_configuration").get(0);
    database.execute(sql(plan, false).replace("//HOST", "//" + host).replace("PREFIX", PREFIX));
    assertSameRows();
  }

  @ParameterizedTest
  @MethodSource("kinds")
  void greenplumReadsAPrefixBackThroughGpfdist(String settings) throws Exception {
    assumeTrue(
        database.server().greenplum()
            && database.url().contains("//127.0.0.1:")
            && Stream.of(System.getenv("PATH").split(":", -1))
                .anyMatch(folder -> Files.isExecutable(Path.of(folder, "gpfdist"))),
        "needs a Greenplum on this machine, and its gpfdist on the PATH");
    String sql = sql(export(settings), true);
    String command =
        sql.lines().filter(line -> line.contains("gpfdist -p")).findAny().orElseThrow();
    String port;
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = "" + free.getLocalPort();
    }
    String start = "exec" + command.substring(2).replace("-p 8080", "-b 127.0.0.1 -p " + port);
    try (Program gpfdist = new Program(out, Map.of(), List.of("bash", "-c", start))) {
      gpfdist.awaitOutput("Serving HTTP");
      database.execute(
          sql.replace("HOST:8080", "127.0.0.1:" + port)
              .replace("PREFIX", PREFIX.replace("%", "%25")));
      assertSameRows();
    }
  }

  /** Any server can show that the format is right, since COPY takes the same options. */
  @ParameterizedTest
  @ValueSource(strings = {"format: json", "format: csv"})
  void copyReadsTheFilesBack(String settings) throws Exception {
    String sql = sql(export(settings), false);
    Matcher external =
        Pattern.compile(
                "(?s)CREATE EXTERNAL TABLE (\\S+)(.*?)LOCATION.*?FORMAT 'CSV' \\((.*?)\\) ENCODING 'UTF8';(.*)")
            .matcher(sql);
    assertThat(external.find()).isTrue();
    database.execute(
        "CREATE TABLE " + external.group(1) + external.group(2) + ";" + external.group(4));
    try (Connection connection =
        DriverManager.getConnection(database.url(), database.username(), database.password())) {
      for (String text : Rig.files(out.resolve(PREFIX)).values()) {
        connection
            .unwrap(PGConnection.class)
            .getCopyAPI()
            .copyIn(
                "COPY " + external.group(1) + " FROM STDIN CSV " + external.group(3),
                new StringReader(text));
      }
    }
    assertSameRows();
  }

  private Plan export(String settings) throws IOException {
    database.execute(
        """
        CREATE TABLE t (id int, "it's a ""v"" " text, n numeric(30,10), f float8, ok boolean, at timestamptz,
                        raw bytea, doc json, tags text[], grid int[], customer text)""");
    Rig rig =
        new Rig(
            Rig.plan(
                database,
                "{name: t, mode: export, export: {path: '%s', prefix: '{customer}', max-file-size: 2kb, %s}}"
                    .formatted(out, settings)),
            out);
    for (int id = 0; id < TEXTS.length; id++) {
      String[] row = {
        "" + id,
        TEXTS[id],
        "12345678901234567890.0123456789",
        id % 2 == 0 ? "NaN" : "0.1",
        "true",
        "2024-03-01 20:30:00.25+00",
        "\\x005c22",
        id % 2 == 0 ? "{\"a\":\n\"b\\\\\\n\"}" : "\"[text]\"",
        "{\"a \\\"b\\\" [c]\",NULL,\"\\\\\",\"\",\"x\ny\"}",
        id % 2 == 0 ? "{{1,2},{3,NULL}}" : "{}",
        "ac me"
      };
      if (TEXTS[id] == null) {
        Arrays.fill(row, 1, row.length - 1, null);
      }
      rig.append(row);
      database.execute(
          Stream.of(row)
              .map(text -> text == null ? "NULL" : Sql.literal(text))
              .collect(joining(", ", "INSERT INTO t VALUES (", ")")));
    }
    rig.append("99", null, null, null, null, null, null, null, null, null, "ac me2");
    rig.publish();
    Files.setPosixFilePermissions(out, PosixFilePermissions.fromString("rwxr-xr-x"));
    return rig.plan;
  }

  /** What check prints, with one of its two external tables. */
  private static String sql(Plan plan, boolean gpfdist) {
    String description = Exports.describe(plan, plan.feeds().get(0));
    return description
        .substring(description.indexOf(gpfdist ? "-- Or" : "CREATE"))
        .replaceFirst(gpfdist ? "^" : "(?s)-- Or.*?'UTF8';", "");
  }

  private void assertSameRows() {
    String query =
        "SELECT id, \"it's a \"\"v\"\" \" IS NULL, \"it's a \"\"v\"\" \", n, f, ok, at, raw, doc::jsonb, tags, grid, customer FROM %s ORDER BY id";
    assertThat(database.rows(query.formatted("t_files")))
        .hasSize(TEXTS.length)
        .isEqualTo(database.rows(query.formatted("t")));
  }
}
