package dev.plumline.source.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.testing.Job;
import dev.plumline.testing.MariaDb;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A DataX file loads what DataX would, where it leaves things to DataX's defaults. */
class DataxLoadTest {
  @RegisterExtension final Job job = new Job();
  @TempDir Path directory;

  @Test
  void noTextIsNullByDefaultButAnEmptyNumberIs() throws Exception {
    job.db.execute("CREATE TABLE t (id int, a text, n int)");
    Path file = Files.writeString(directory.resolve("in.txt"), "1,\\N,\n2,,5\n3,\",\",\"\"\n");

    load("txtfilereader", "'path': '" + file + "'");

    assertThat(job.db.rows("SELECT id, quote_nullable(a), coalesce(n, -1) FROM t ORDER BY id"))
        .containsExactly("1|E'\\\\N'|-1", "2|''|5", "3|','|-1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"mariadb", "mysql"})
  void mysqlIsReadByTheServersClock(String driver) throws Exception {
    job.db.execute("CREATE TABLE t (wall timestamp, instant timestamptz, flag boolean)");
    try (MariaDb maria = new MariaDb(directory)) {
      maria.execute("CREATE TABLE s (at timestamp(3), flag tinyint(1))");
      maria.execute(
          """
          INSERT INTO s VALUES (FROM_UNIXTIME(1710035999), 1), (FROM_UNIXTIME(1710053999.5), 2),
            (FROM_UNIXTIME(1710054000), 0)""");
      maria.execute("SET GLOBAL time_zone = 'SYSTEM'");

      load(
          "mysqlreader",
          """
          'username': 'root', 'column': ['at', 'at', 'flag'], 'where': 'at >= 20240310000000',
          'connection': [{'jdbcUrl': ['%s'], 'table': ['s']}]"""
              .formatted(maria.url(driver)));
    }

    assertThat(job.db.rows("SELECT wall, instant AT TIME ZONE 'UTC', flag::text FROM t ORDER BY 1"))
        .containsExactly(
            "2024-03-10 01:59:59.5|2024-03-10 06:59:59.5|true",
            "2024-03-10 03:00:00|2024-03-10 07:00:00|false");
  }

  private void load(String reader, String parameters) throws Exception {
    String datax =
        """
        {'job': {'content': [{'reader': {'name': '%s', 'parameter': {%s}}, 'writer': {'name': 'postgresqlwriter',
          'parameter': {'username': '%s', 'password': '%s', 'column': ['*'], 'connection': [{'jdbcUrl': '%s', 'table': ['t']}]}}}]}}"""
            .formatted(reader, parameters, job.db.username(), job.db.password(), job.db.url())
            .replace('\'', '"');
    job.defineWhole(datax).run();
  }
}
