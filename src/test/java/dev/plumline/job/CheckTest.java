package dev.plumline.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.plumline.testing.Job;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class CheckTest {
  @RegisterExtension final Job job = new Job();

  @Test
  void eachTableHasOneLineUnlessItIsAskedFor() throws Exception {
    job.db.execute("CREATE TABLE a (id int PRIMARY KEY, colour text); CREATE TABLE b (id int)");
    job.define(Job.WATCHED + "tables: [{name: a}, {name: b, key: id}]");

    String list = job.check(Job.AFRESH);
    assertThat(list.lines().filter(line -> line.contains("public.a")))
        .singleElement()
        .asString()
        .containsPattern("merge +id +source +2");
    assertThat(list.lines().filter(line -> line.startsWith("public.b")))
        .singleElement()
        .asString()
        .contains("CREATE INDEX");
    assertThat(list).doesNotContain("colour", "INSERT");

    assertThat(Check.report(job.spec(), Job.AFRESH, ids -> Set.of("public.a")))
        .contains("colour text", "INSERT")
        .doesNotContain("public.b");
    assertThat(job.check(new Start(null, false, true))).startsWith("Start without state");
  }

  @Test
  void allErrorsOfTheJobFileAreReportedAtOnce() {
    job.define(
        Job.FILES
            + "batch: {size: 0}\ntables: [{name: a, mdoe: copy, kye: id}, {name: b, nulls: never}]");
    assertThatThrownBy(job::spec)
        .hasMessageContainingAll("batch.size", "mean mode", "mean key", "\"never\"");
  }

  @Test
  void eachTableThatIsMissingOrDoesNotFitItsEntryIsReported() {
    job.db.execute(
        "CREATE TABLE a (id int); CREATE TABLE b (id int); CREATE TABLE c (id int); CREATE TABLE d (id int PRIMARY KEY, n int)");
    job.define(
        Job.FILES
            + "tables: [{name: gone}, {name: a, key: nokey}, {name: d, set: {n: one}}, {name: 'public.*', mode: merge}]");
    assertThatThrownBy(() -> job.check(Job.AFRESH))
        .hasMessageContainingAll("gone", "nokey", "public.b", "public.c", "Cannot load public.d");
  }

  @Test
  void allErrorsOfTheSourceAndTheTablesAreReportedAtOnce() {
    job.db.execute(
        "CREATE TABLE a (id int PRIMARY KEY, n int); CREATE TABLE b (LIKE a INCLUDING ALL)");
    job.define(Job.FILES + "tables: [{name: a, set: {n: one}}, {name: b, set: {n: two}}]");
    assertThatThrownBy(() -> job.check(Job.AFRESH))
        .hasMessageContainingAll("no file matches", "Cannot load public.a", "Cannot load public.b");
  }
}
