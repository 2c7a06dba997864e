package dev.plumline.benchmark;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.plumline.testing.Kafka;
import dev.plumline.testing.Postgres;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ChangeStreamTest {
  @Test
  void rawJsonLeavesTheRightTableAndOneWrongCellWouldFailTheRun(@TempDir Path directory)
      throws Exception {
    Settings settings = new Settings();
    settings.runs = 1;
    settings.scale = 0.001;
    ChangeStream stream = new ChangeStream(settings);
    try (Bench bench = new Bench(Postgres.sharedServer(), settings, directory);
        Trial trial = stream.trial(bench, Layout.usual(bench.server))) {
      RawJson.load(trial, Kafka.shared(), stream.publish(Kafka.shared()), stream.changes);
      stream.check(trial.database);

      trial.database.execute("UPDATE t SET note = '' WHERE id = (SELECT min(id) FROM t)");
      assertThatThrownBy(() -> stream.check(trial.database))
          .hasMessageContaining("of which 1 are wrong");
    }
  }
}
