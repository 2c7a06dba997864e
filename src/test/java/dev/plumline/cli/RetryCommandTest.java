package dev.plumline.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.plumline.testing.Job;
import dev.plumline.testing.Program;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RetryCommandTest {
  @RegisterExtension final Job job = new Job();

  @Test
  void exitsThreeWhileTheChosenTablesHaveRejects() throws Exception {
    job.db.execute("CREATE TABLE a (id smallint); CREATE TABLE b (id smallint)");
    job.feed("{'id':70000}")
        .define(
            Job.FILES
                + "tables: [{name: a, mode: copy, from: '.*'}, {name: b, mode: copy, from: '.*'}]")
        .run();
    job.db.execute("ALTER TABLE a ALTER id TYPE int");

    String json =
        Program.plumline(job.folder(), "retry", "job.yaml", "--table", "a", "--json").exits(0);
    String text = Program.plumline(job.folder(), "retry", "job.yaml").exits(3);

    assertThat(new JsonMapper().readTree(json.substring(json.indexOf('{'))).get("tables"))
        .hasToString(
            "[{\"table\":\"public.a\",\"loaded\":1,\"replaced\":0,\"left\":0,\"reasons\":[]}]");
    assertThat(text)
        .containsPattern("public.b +0 +0 +1")
        .contains("Left 1.jsonl:1: \"70000\" in column id", "Left in plumline.rejects: 1 reject.");
    assertThat(job.db.rows("SELECT * FROM a")).containsExactly("70000");
  }
}
