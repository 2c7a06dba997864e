package dev.plumline.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.plumline.config.SetupException;
import dev.plumline.testing.Job;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What is found out about a query before it runs. */
class QueryPreflightTest {
  @RegisterExtension final Job job = new Job();

  private String check(String query, boolean positional, String tables) throws Exception {
    job.db.execute("CREATE TABLE t (id int PRIMARY KEY, v text); CREATE TABLE u (a int, b int)");
    job.define(
        """
        source: {type: jdbc, url: '%s', username: '%s', password: '%s', query: '%s', positional: %s}
        tables: [%s]"""
            .formatted(
                job.db.url(), job.db.username(), job.db.password(), query, positional, tables));
    return job.check(Job.AFRESH);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      SELECT 1       | true  | {name: t, mode: copy}   | gives 1 columns, but 2 are filled by position (id, v)
      SELECT 1, 2, 3 | true  | {name: t}               | gives 3 columns, but 2
      SELECT 1 AS v  | false | {name: t}               | no column id
      SELECT 1 AS id | false | {name: t, order-by: at} | no column at
      SELECT 1 AS x  | false | {name: t, mode: copy}   | columns (x) is one of the table
      """)
  void queryWhoseEveryRowWouldBeRejectedIsRefused(
      String query, boolean positional, String table, String message) {
    assertThatThrownBy(() -> check(query, positional, table))
        .isInstanceOf(SetupException.class)
        .hasMessageContaining(message);
  }

  @Test
  void onlyColumnsAndTablesThatTheQueryFillsCount() throws Exception {
    assertThat(
            check(
                "SELECT 1",
                true,
                "{name: t, set: {v: 'id::text'}}, {name: u, mode: copy, from: other}"))
        .contains("public.t");
  }

  @Test
  void queryHasNoFormat() throws Exception {
    assertThat(check("SELECT 1 AS \"ID\"", false, "{name: t}")).contains("source   jdbc\n");
  }
}
