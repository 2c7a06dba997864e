package dev.plumline.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.plumline.testing.Postgres;
import dev.plumline.testing.Program;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class MendCommandsTest {
  @RegisterExtension final Postgres db = new Postgres();

  @Test
  void verifyExitsFourOnADifferenceAndSyncMendsTheChosenTable(@TempDir Path folder)
      throws Exception {
    db.execute(
        """
        CREATE SCHEMA app; CREATE TABLE app.a (id int PRIMARY KEY, v text); CREATE TABLE app.b (id int PRIMARY KEY);
        INSERT INTO app.a VALUES (1, 'x'), (1717, 'y'); INSERT INTO app.b VALUES (1);
        CREATE TABLE a (id int PRIMARY KEY, v text); CREATE TABLE b (id int PRIMARY KEY); INSERT INTO a VALUES (1, 'z')""");
    Files.writeString(
        folder.resolve("job.yaml"),
        "source: {path: in, format: debezium-json}\ntables: [{name: 'public.*'}]\ntarget:\n%supstream:\n%1$s"
            .formatted(db.targetYaml()));

    String text = Program.plumline(folder, "verify", "job.yaml").exits(4);
    String output = Program.plumline(folder, "sync", "job.yaml", "--table", "a", "--json").exits(0);

    assertThat(text)
        .contains(
            "public.a, from ",
            "  missing    id=1717\n",
            "  different  id=1  in v\n",
            "2 tables: 2 different.")
        .containsPattern("public.a +2 +1 +0 +1 +differs");
    JsonNode tables =
        new JsonMapper().readTree(output.substring(output.indexOf('{'))).get("tables");
    assertThat(tables).hasSize(1);
    assertThat(tables.get(0).toString())
        .contains(
            "\"verdict\":\"mended\"",
            "\"inserted\":1,\"updated\":1,\"deleted\":0,\"left\":0",
            "\"key\":{\"id\":\"1717\"}");
    assertThat(db.count("a") + db.count("b")).isEqualTo(2);
  }

  @Test
  void upstreamThatRefusesTheLoginExitsTwoAndItsPasswordIsNowhere(@TempDir Path folder)
      throws Exception {
    Files.writeString(
        folder.resolve("job.yaml"),
        "source: {path: in}\ntables: [{name: t}]\ntarget:\n%supstream: {url: '%s?password=hush-hush', username: nobody}"
            .formatted(db.targetYaml(), db.url()));

    assertThat(Program.plumline(folder, "sync", "job.yaml", "--json").exits(2))
        .contains("Cannot read upstream", "nobody")
        .doesNotContain("hush-hush");
  }
}
