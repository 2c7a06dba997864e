package dev.plumline.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.testing.Postgres;
import dev.plumline.testing.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class StartWarningTest {
  @RegisterExtension final Postgres db = new Postgres();
  @TempDir Path directory;

  @Test
  void decimalsWithoutAScaleAreWarnedOfWithTheCure() throws IOException {
    db.execute("CREATE TABLE t (id int PRIMARY KEY, price numeric(8,2), free numeric)");
    Files.writeString(
        directory.resolve("in.jsonl"), "{\"op\":\"c\",\"after\":{\"id\":1,\"price\":\"AQ==\"}}");

    for (String command : new String[] {"check", "run"}) {
      assertThat(output(command, "base64"))
          .containsOnlyOnce("(public.t.price)")
          .contains("send schemas", "decimal.handling.mode=string");
    }
    assertThat(db.rows("SELECT price FROM t")).containsExactly("0.01");
    assertThat(output("check", "text")).doesNotContain("scale");
  }

  private String output(String command, String decimals) throws IOException {
    Files.writeString(
        directory.resolve("job.yaml"),
        """
        source: {format: debezium-json, path: in.jsonl, debezium: {decimals: %s}}
        target:
        %stables: [{name: t}]
        """
            .formatted(decimals, db.targetYaml()));
    return Program.plumline(directory, command, "job.yaml").exits(0);
  }
}
